import { groupedBy } from '../../model/collections.ts';
import { BadInput } from '../../model/errors.ts';
import { t } from '../../model/language.ts';
import { chosenAgent, type Installation, NO_FILES_HINT, servedBy, transcriptOf } from '../../storage/installation.ts';
import type { Sifting } from '../transcripts/sifting.ts';
import { type Hit, type Query, snippetAround } from './hit.ts';

/** The gateway's own search. */
export async function* servedHits(
  installation: Installation,
  query: Query,
  { onSkipped }: Sifting,
): AsyncGenerator<Hit[]> {
  const { text, isRegex, limit = Infinity } = query;
  if (isRegex) throw new BadInput('needs-files', t`A gateway searches for words, not for a pattern.`, NO_FILES_HINT);
  const sessions = new Map(installation.sessions.map((session) => [session.key, session]));
  const agent = installation.options.agent === undefined ? undefined : chosenAgent(installation);
  const { matches, hasMore } = await servedBy(installation).search(text, agent);
  const hits = [...groupedBy(matches.slice(0, limit), ({ sessionKey }) => sessionKey)].flatMap(([key, found]) => {
    const session = sessions.get(key);
    if (!session) return [];
    const transcript = transcriptOf(installation, session);
    return found.map(({ messageId: entryId, timestamp: time, role, snippet }): Hit => {
      const start = snippet.toLowerCase().indexOf(text.toLowerCase());
      return {
        transcript,
        entryId,
        time,
        role,
        snippet: snippetAround(snippet, start < 0 ? [0, 0] : [start, start + text.length]),
      };
    });
  });
  onSkipped(
    t`${hasMore ? t`further matches, ` : ''}parts of words, tool results, archives and memory files, which a gateway does not search.`,
  );
  yield* groupedBy(hits, ({ transcript }) => transcript).values();
}
