import type { Access } from '../control/access.ts';
import type { Status } from '../inspect/status.ts';
import type { SessionState } from '../model/session.ts';
import { compact, grouped, percent, shortKey } from './format.ts';
import { hanging } from './layout.ts';
import { faint, joined, type Line, line, span, strong } from './line.ts';
import { STATE_WORDS } from './sessions.ts';

function rulesLine({ rules }: Status): Line {
  const why = rules.overridden ? `set by --rules; detected ${rules.detected}, as ${rules.evidence}` : rules.evidence;
  return line(strong(rules.profile), faint(` (${why})`));
}

function writesLine(access: Access): Line {
  if (access.via === 'none') return line(span('none', 'warn'), `: ${access.reason} `, faint(access.hint));
  return line(`through ${access.route}`, access.asksFirst && faint('; each asks first'));
}

export function statusLines(status: Status, access: Access, width: number, health?: Line): Line[] {
  const { inContext, fullest } = status.tokens;
  const states = Object.entries(status.states).map(
    ([state, count]) => `${grouped(count)} ${STATE_WORDS[state as SessionState][0]}`,
  );
  const fields: [string, Line][] = [
    ['State', joined([status.stateDir, status.storage])],
    ['Config', line(status.configFile)],
    ['Rules', rulesLine(status)],
    ...(health ? [['Health', health] as [string, Line]] : []),
    ['Writes', writesLine(access)],
    ['Sessions', status.note ? line(status.note) : joined(states)],
    [
      'Tokens',
      joined([
        `${compact(inContext)} in context`,
        fullest ? `fullest: ${shortKey(fullest.key)} at ${percent(fullest.ratio)}` : false,
      ]),
    ],
  ];
  return fields.flatMap(([label, value]) => hanging(line(faint(label.padEnd(10))), [value], width));
}
