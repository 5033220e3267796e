import { groupedBy } from '../../model/collections.ts';
import { BadInput } from '../../model/errors.ts';
import { type Installation, NO_FILES_HINT, servedBy, transcriptOf } from '../../storage/installation.ts';
import type { Sifting } from '../transcripts/sifting.ts';
import { type Hit, type Query, snippetAround } from './hit.ts';

/** The gateway's own search, for each agent that has a session. */
export async function* servedHits(
  installation: Installation,
  query: Query,
  { onSkipped }: Sifting,
): AsyncGenerator<Hit[]> {
  const { text, isRegex, limit = Infinity } = query;
  if (isRegex) throw new BadInput('needs-files', 'A gateway searches for words, not for a pattern.', NO_FILES_HINT);
  const sessions = new Map(installation.sessions.map((session) => [session.key, session]));
  const hits: Hit[] = [];
  let hasMore = false;
  for (const [agentId, [newest]] of groupedBy(installation.sessions, (session) => session.agentId)) {
    const answer = await servedBy(installation).search(text, agentId);
    hasMore ||= answer.hasMore;
    for (const { sessionKey: key, messageId: entryId, timestamp: time, role, snippet } of answer.matches) {
      const session = sessions.get(key) ?? (newest && { ...newest, key, row: {} });
      const start = snippet.toLowerCase().indexOf(text.toLowerCase());
      const around = snippetAround(snippet, start < 0 ? [0, 0] : [start, start + text.length]);
      const known = hits.find((hit) => hit.transcript.sessionKey === key)?.transcript;
      if (session)
        hits.push({ transcript: known ?? transcriptOf(installation, session), entryId, time, role, snippet: around });
    }
  }
  onSkipped(
    `${hasMore ? 'further matches, ' : ''}parts of words, tool results, archives and memory files, which a gateway does not search.`,
  );
  yield* groupedBy(hits.slice(0, limit), ({ transcript }) => transcript).values();
}
