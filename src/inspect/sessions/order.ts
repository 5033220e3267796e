import { deliveryOf, originOf, type Session } from '../../model/session.ts';
import { havingWords } from '../../model/words.ts';
import { kindOf } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { fullnessOf } from './summary.ts';
import type { Titles } from './titles.ts';

const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

export const SORT_ORDERS = ['age', 'context', 'key', 'kind'] as const;
export type SortOrder = (typeof SORT_ORDERS)[number];

function sorted(installation: Installation, sessions: readonly Session[], order: SortOrder): readonly Session[] {
  if (order === 'age') return sessions;
  if (order === 'context') {
    const fullness = new Map(sessions.map((session) => [session, fullnessOf(installation, session)]));
    return sessions.toSorted((a, b) => (fullness.get(b) ?? 0) - (fullness.get(a) ?? 0));
  }
  const named = sessions.map((session) => ({
    session,
    name: order === 'key' ? session.key : kindOf(session.key, session.row),
  }));
  return named.sort((a, b) => byText(a.name, b.name)).map(({ session }) => session);
}

const searchTexts = new WeakMap<Session, string>();

function searchText(session: Session): string {
  const { key, row } = session;
  const text =
    searchTexts.get(session) ??
    [
      key,
      `kind:${kindOf(key, row)}`,
      row.sessionId,
      row.label,
      row.displayName,
      row.subject,
      row.model,
      deliveryOf(row).channel,
      originOf(row)?.label,
    ]
      .join('\n')
      .toLowerCase();
  searchTexts.set(session, text);
  return text;
}

/** The sessions that hold every word of `filter`, in order. `sessions` come newest first. */
export function arrangeSessions(
  installation: Installation,
  sessions: readonly Session[],
  filter: string,
  order: SortOrder,
  titles?: Pick<Titles, 'of'>,
): readonly Session[] {
  const textOf = (session: Session): string => `${searchText(session)}\n${titles?.of(session) ?? ''}`;
  return sorted(installation, havingWords(sessions, filter, textOf), order);
}
