import { entryTime } from '../../model/entry.ts';
import { isJump } from '../../model/jump.ts';
import { t } from '../../model/language.ts';
import { counted, grouped } from '../../model/numbers.ts';
import type { Session } from '../../model/session.ts';
import { saysTooLittle } from '../../rules/compaction.ts';
import type { Profile } from '../../rules/profiles/profile.ts';
import { StoredViews } from '../../rules/pruning/markers.ts';
import { Growth, type SizeChange } from '../../rules/turns/growth.ts';
import { spotOfEntry, type Turn, turnAfter } from '../../rules/turns/turn.ts';
import type { Installation } from '../../storage/installation.ts';
import { explainChange } from '../context/size-changes.ts';
import { dividerAt } from '../history/dividers.ts';
import { type HistoryItem, itemText } from '../history/history.ts';

/** Each takes two requests to build again. */
const MOST_EXPLAINED = 4;

/** A moment at which the model stopped seeing something, or its prompt changed by more than the messages. */
export interface Forgetting {
  kind: 'compaction' | 'reset' | 'rewind' | 'gap' | 'pruning' | 'prompt' | 'elsewhere';
  at?: number;
  cause: string;
  entryId?: string;
  /** The archive that holds what came before. */
  archivedId?: string;
  /** That this archive was the session's, or that session the same person's, is a guess. */
  isInferred?: boolean;
  /** The other session, to which the same person's messages went. */
  sessionKey?: string;
  /** It may be a fault. */
  isSuspect?: boolean;
}

function compactionAt(
  items: readonly HistoryItem[],
  index: number,
  { pruning }: Profile,
): Pick<Forgetting, 'cause' | 'isSuspect'> {
  const entry = items[index]?.entry;
  const { tokens } = dividerAt(items, index, pruning);
  const isSuspect = entry !== undefined && saysTooLittle(entry);
  const parts = [
    entry?.reason,
    tokens ? t`${grouped(tokens)} tokens summarised` : 'summarised',
    isSuspect && t`and the summary says nothing`,
  ];
  return { cause: parts.filter(Boolean).join(', '), isSuspect };
}

/** What the entries themselves record. `items` are oldest first. */
export function recordedIn(items: readonly HistoryItem[], profile: Profile): Forgetting[] {
  let marks = new Set<string>();
  const views = new StoredViews(true);
  return items.flatMap((item, index) => {
    const { kind, entry, time: at, unshown = [] } = item;
    const place = { at, entryId: entry?.id };
    const found: Forgetting[] = [];
    if (entry && isJump(entry)) found.push({ kind: 'rewind', ...place, cause: itemText(item) });
    if (kind === 'reset') {
      const carried = entry?.firstKeptEntryId ? t`, with the last turns carried over` : '';
      found.push({ kind, ...place, cause: `${entry?.reason ?? t`cause not recorded`}${carried}` });
    }
    if (kind === 'compaction') found.push({ kind, ...place, ...compactionAt(items, index, profile) });
    for (const marker of unshown.toReversed()) {
      const view = views.add(marker) ? views.view.prunedToolResults : undefined;
      const fresh = view?.filter(({ key, mode }) => !marks.has(`${mode} ${key}`)) ?? [];
      marks = view ? new Set(view.map(({ key, mode }) => `${mode} ${key}`)) : marks;
      const cleared = fresh.filter(({ mode }) => mode === 'hard').length;
      const what = [
        fresh.length > cleared && t`${counted(fresh.length - cleared, 'old tool result')} trimmed`,
        cleared > 0 && t`${counted(cleared, 'old tool result')} cleared`,
      ];
      if (fresh.length > 0)
        found.push({
          kind: 'pruning',
          at: entryTime(marker),
          entryId: entry?.id,
          cause: what.filter(Boolean).join(', '),
        });
    }
    if (item.behindGap)
      found.push({ kind: 'gap', ...place, cause: t`a missing entry cuts off all before it`, isSuspect: true });
    return found;
  });
}

function sizeChangesIn(items: readonly HistoryItem[], profile: Profile): SizeChange[] {
  const growth = new Growth();
  let turn: Turn | undefined;
  return items.flatMap(({ entry, text }) => {
    if (!entry) return [];
    const spot = spotOfEntry(entry);
    turn = turnAfter(turn, entry, spot, profile);
    return growth.add(entry, spot, Buffer.byteLength(text), turn) ?? [];
  });
}

/** The latest changes in the prompt's size that the added messages do not explain, and that `recorded` lacks. */
export async function unrecordedIn(
  installation: Installation,
  session: Session,
  items: readonly HistoryItem[],
  recorded: readonly Forgetting[],
): Promise<Forgetting[]> {
  const isRound = ({ kind, from, to }: SizeChange): boolean =>
    kind === 'shrank' &&
    recorded.some(
      ({ kind: what, at = 0, entryId }) =>
        what === 'pruning' && (entryId === to.entryId || (at > (from.at ?? 0) && at <= (to.at ?? 0) + 1000)),
    );
  const found: Forgetting[] = [];
  for (const change of sizeChangesIn(items, installation.profile)
    .filter((one) => !isRound(one))
    .slice(-MOST_EXPLAINED)) {
    const { from, to, reason, unexplained } = await explainChange(installation, session, change);
    if (!reason && unexplained === undefined) continue;
    const cause = t`${reason?.text ?? t`no record says why`}: ${grouped(from.tokens)} → ${grouped(to.tokens)} tokens`;
    found.push({ kind: reason?.kind ?? 'prompt', at: to.at, entryId: to.entryId, cause, isSuspect: !reason });
  }
  return found;
}
