import type { RouteChange, RouteMap } from '../../inspect/routes/what-if.ts';
import { groupedBy } from '../../model/collections.ts';
import { t } from '../../model/language.ts';
import { termFor } from '../../model/terms.ts';
import { counted, grouped } from '../format.ts';
import { clip, fit, hanging } from '../layout.ts';
import { faint, joined, type Line, line, span } from '../line.ts';
import { senderLabel, sessionKeyLabel } from './diagram.ts';

const MOST_BRANCHES = 12;
const MOST_SENDERS = 3;

/** `1 session would split, 2 would only get a new key` */
export function changeSummary({ changes, routes }: RouteMap): string {
  const kinds = groupedBy(changes, ({ kind }) => kind);
  const [merges = [], splits = [], moves = []] = (['merge', 'split', 'move'] as const).map((kind) => kinds.get(kind));
  const merging = new Set(merges.flatMap(({ from }) => from)).size;
  const parts = [
    merging > 0 && t`${counted(merging, 'session')} would merge into ${grouped(merges.length)}`,
    splits.length > 0 && t`${counted(splits.length, 'session')} would split`,
    moves.length > 0 && t`${counted(moves.length, 'session')} would start afresh under a new key`,
  ];
  return `${parts.filter(Boolean).join(', ') || t`Nothing changes for ${counted(routes.length, 'known sender')}`}.`;
}

export function changeLines({ kind, from, to, senders }: RouteChange, width: number): Line[] {
  const [source = null, target = null] = [from[0], to[0]];
  const label = fit([span(termFor(kind), kind === 'merge' ? 'warn' : 'accent')], 6);
  if (kind === 'move')
    return hanging(label, [line(sessionKeyLabel(source), faint(' ─► '), sessionKeyLabel(target))], width);
  const isSplit = kind === 'split';
  const branches = [...groupedBy(senders, (one) => (isSplit ? one.sessionKey : one.sessionKeyBefore))];
  const rows = branches.slice(0, MOST_BRANCHES).map(([key, some], index) => {
    const more = some.length > MOST_SENDERS && faint(t`${some.length - MOST_SENDERS} more`);
    const who = joined([...some.slice(0, MOST_SENDERS).map((sender) => senderLabel(sender)), more], faint(', '));
    const joint = `${index === branches.length - 1 ? '└' : '├'}${isSplit ? '─►' : '◄─'}`;
    return line(faint(`      ${joint} `), sessionKeyLabel(key), '  ', who);
  });
  const rest = branches.length - rows.length;
  return [
    line(label, sessionKeyLabel(isSplit ? source : target)),
    ...rows,
    ...(rest > 0 ? [line(faint(t`      └ and ${grouped(rest)} more`))] : []),
  ].map((one) => clip(one, width));
}
