import { coalesced } from '../../model/observable.ts';
import { isSameSession, type Session } from '../../model/session.ts';
import type { Transcript, Unsubscribe } from '../../model/source.ts';
import { transcriptOf } from '../../storage/installation.ts';
import type { Catalog } from '../catalog.ts';
import { type HistoryItem, walkHistory } from './history.ts';

/** Enough to find the place again after a branch or a rewrite. */
const REMEMBERED = 1000;

const identityOf = ({ entry, position }: HistoryItem): string => entry?.id ?? `@${position}`;

/** Hands on what is added to a session after `seen`, across resets. It ends only by failing. */
export function followHistory(
  catalog: Catalog,
  session: Session,
  seen: HistoryItem[],
  onItems: (items: HistoryItem[]) => Promise<void>,
): Promise<never> {
  let known = seen.map(identityOf);
  const [first] = seen;
  // A branch may start further back than what was printed. What it shares with the old one is not news.
  const predates = ({ position, time }: HistoryItem): boolean =>
    first !== undefined && position < first.position && (time ?? Infinity) < (first.time ?? 0);
  let watched: { transcript: Transcript; stop: Unsubscribe } | undefined;
  return new Promise((_, fail) => {
    const readNew = coalesced(async () => {
      const { installation } = catalog;
      const current = installation.sessions.find((one) => isSameSession(one, session));
      if (!current) return;
      const transcript = transcriptOf(installation, current);
      if (transcript.file !== watched?.transcript.file || transcript.sessionId !== watched.transcript.sessionId) {
        watched?.stop();
        watched = { transcript, stop: transcript.watch(onChange) };
      }
      const fresh: HistoryItem[] = [];
      for await (const item of walkHistory(transcript, installation.profile)) {
        if (known.includes(identityOf(item)) || predates(item)) break;
        fresh.push(item);
      }
      known = [...known, ...fresh.reverse().map(identityOf)].slice(-REMEMBERED);
      await onItems(fresh);
    });
    function onChange(): void {
      readNew().catch((error) => {
        watched?.stop();
        fail(error);
      });
    }
    catalog.subscribe(onChange);
    catalog.start();
    onChange();
  });
}
