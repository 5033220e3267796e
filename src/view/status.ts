import type { Access } from '../control/access.ts';
import { DISK_KINDS, type DiskUse, type StateDiskUse, totalOf } from '../inspect/status/disk-use.ts';
import type { Status } from '../inspect/status/status.ts';
import { byteSize } from '../model/bytes.ts';
import { t } from '../model/language.ts';
import type { SessionState } from '../model/session.ts';
import { termFor } from '../model/terms.ts';
import { compact, grouped, percent, shortKey } from './format.ts';
import { fit, hanging } from './layout.ts';
import { faint, joined, type Line, line, span, strong } from './line.ts';
import { STATE_WORDS } from './sessions.ts';

function rulesLine({ rules }: Status): Line {
  const why = rules.overridden ? t`set by --rules; detected ${rules.detected}, as ${rules.evidence}` : rules.evidence;
  return line(strong(rules.profile), faint(` (${why})`));
}

function writesLine(access: Access): Line {
  if (access.via === 'none') return line(span(t`none`, 'warn'), `: ${access.reason} `, faint(access.hint));
  return line(t`through ${access.route}`, access.asksFirst && faint(t`; each asks first`));
}

function diskLine(disk: StateDiskUse): Line {
  const parts = (sizes: Partial<DiskUse>): string[] =>
    DISK_KINDS.flatMap((kind) =>
      sizes[kind] ? `${kind === 'wal' ? '-wal' : termFor(kind)} ${byteSize(sizes[kind])}` : [],
    );
  const { database, wal, inDatabase = {}, ...files } = disk;
  const inside = parts(inDatabase).join(', ');
  const ofDatabase = database > 0 && line(t`database ${byteSize(database)}`, inside && faint(` (${inside})`));
  return joined([strong(byteSize(totalOf(disk))), ofDatabase, ...parts({ ...files, wal })]);
}

export function statusLines(status: Status, access: Access, width: number, health?: Line): Line[] {
  const { openclaw, disk } = status;
  const { inContext, fullest } = status.tokens;
  const states = Object.entries(status.states).map(
    ([state, count]) => `${grouped(count)} ${STATE_WORDS[state as SessionState][0]}`,
  );
  const failed = status.failed > 0 && line(span(t`✗ ${grouped(status.failed)} failed in the latest turn`, 'bad'));
  const fields: [string, Line | null | undefined][] = [
    [t`State`, joined([status.stateDir, status.storage])],
    [t`Config`, line(status.configFile)],
    ['OpenClaw', openclaw && line(strong(openclaw.release), faint(` (${openclaw.evidence})`))],
    [t`Rules`, rulesLine(status)],
    [t`Health`, health],
    [t`Writes`, writesLine(access)],
    [t`Sessions`, status.note ? line(status.note) : joined([...states, failed])],
    [
      t`Tokens`,
      joined([
        t`${compact(inContext)} in context`,
        fullest ? t`fullest: ${shortKey(fullest.key)} at ${percent(fullest.ratio)}` : false,
      ]),
    ],
    [t`Disk`, disk && diskLine(disk)],
  ];
  return fields.flatMap(([label, value]) => (value ? hanging(fit([faint(label)], 10), [value], width) : []));
}
