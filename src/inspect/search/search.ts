import { groupedBy } from '../../model/collections.ts';
import { entryTime, type StoredLine } from '../../model/entry.ts';
import { t } from '../../model/language.ts';
import { LIMITS, tooMuchAtOnce } from '../../model/limits.ts';
import type { Sight } from '../../model/sighting.ts';
import { sightingJson } from '../../model/sighting.ts';
import type { Transcript } from '../../model/source.ts';
import { Originals } from '../../rules/turns/copies.ts';
import { type Installation, transcriptOf } from '../../storage/installation.ts';
import { sightOf } from '../context/seen.ts';
import { namesOf } from '../sessions/summary.ts';
import { everyTranscript, readHeader, type Sifting, sift } from '../transcripts/sifting.ts';
import { type Finder, finderFor, type Range } from './finder.ts';
import type { Hit, Query } from './hit.ts';
import { snippetAround } from './hit.ts';
import { servedHits } from './served-search.ts';
import { senderNamesOf, textsOf } from './texts.ts';

function hitIn(transcript: Transcript, { entry }: StoredLine, text: string, range: Range): Hit {
  return {
    transcript,
    entryId: entry?.id,
    time: entry && entryTime(entry),
    role: entry?.message?.role ?? entry?.type ?? 'damaged',
    toolName: entry?.message?.toolName,
    snippet: snippetAround(text, range),
  };
}

/** A name stands on each of a person's messages, so only the first in a transcript counts. */
const nameIn = ({ file, sessionId }: Transcript, name: string): string => `${file} ${sessionId} ${name}`;

/** Some releases record a sender only in the row. */
async function hitsInRows(
  installation: Installation,
  finder: Finder,
  named: Set<string>,
  job: Sifting,
): Promise<Hit[]> {
  const people = installation.sessions.flatMap((session) => namesOf(session).map((name) => ({ session, name })));
  const ranges = await finder.find(
    people.map(({ name }) => name),
    job.signal,
  );
  return people.flatMap(({ session, name }, index) => {
    const range = ranges[index];
    const transcript = range && transcriptOf(installation, session);
    if (!transcript || named.has(nameIn(transcript, name))) return [];
    return { transcript, time: session.row.updatedAt, role: 'sender', snippet: snippetAround(name, range) };
  });
}

async function* unmarkedHits(installation: Installation, query: Query, job: Sifting): AsyncGenerator<Hit[]> {
  if (!installation.can.readFiles) return yield* servedHits(installation, query, job);
  const finder = await finderFor(query.text, query.isRegex);
  let wanted = query.limit ?? Infinity;
  const named = new Set<string>();
  const originals = new Originals<Hit>(({ snippet }) => JSON.stringify(snippet));
  try {
    for await (const { transcript, lines } of sift(await everyTranscript(installation, job), finder.sieve, job)) {
      const candidates = lines.flatMap((line) => [
        ...textsOf(line).map((text) => ({ line, text, isName: false })),
        ...senderNamesOf(line).map((text) => ({ line, text, isName: true })),
      ]);
      const texts = candidates.map(({ text }) => text);
      const ranges = await finder.find(texts, job.signal);
      const hits: Hit[] = [];
      const met = new Set<StoredLine>();
      if (ranges.some(Boolean)) await readHeader(originals, transcript);
      for (const [index, { line, text, isName }] of candidates.entries()) {
        const range = ranges[index];
        if (!range || (isName && named.has(nameIn(transcript, text)))) continue;
        if (isName) named.add(nameIn(transcript, text));
        if (met.has(line) || hits.length >= wanted) continue;
        met.add(line);
        const found = { ...hitIn(transcript, line, text, range), ...(isName && { role: 'sender' }) };
        const hit = line.entry ? originals.admit(line.entry, transcript, found) : found;
        if (hit) hits.push(hit);
      }
      yield* groupedBy(hits, (hit) => hit.transcript).values();
      wanted -= hits.length;
      if (wanted === 0) return;
    }
    const last = [...originals.rest(), ...(await hitsInRows(installation, finder, named, job))].slice(0, wanted);
    yield* groupedBy(last, (hit) => hit.transcript).values();
  } finally {
    finder.close();
  }
}

/** Hits in batches, as they are found, each entry once: in every transcript and archive, abandoned branches included. */
export async function* search(
  installation: Installation,
  query: Query & { now: number },
  job: Sifting,
): AsyncGenerator<Hit[]> {
  const sessions = new Map(installation.sessions.map((session) => [session.key, session]));
  let last: { transcript: Transcript; sight: Sight } | undefined;
  for await (const hits of unmarkedHits(installation, query, job)) {
    const first = installation.can.readFiles && hits.find(({ entryId }) => entryId !== undefined);
    // A transcript's hits come oldest first, so its first batch says how far back to look.
    if (first && first.transcript !== last?.transcript) {
      const { transcript, time: since } = first;
      const looking = { now: query.now, since, signal: job.signal };
      last = {
        transcript,
        sight: await sightOf(installation, sessions.get(transcript.sessionKey ?? ''), transcript, looking),
      };
    }
    yield hits.map((hit) =>
      hit.entryId === undefined ? hit : { ...hit, sighting: last?.sight({ id: hit.entryId, time: hit.time }) },
    );
  }
}

function hitJson({ transcript, entryId, time, role, toolName, snippet, sighting }: Hit): object {
  const { sessionKey = null, sessionId, status, file, isInferred: inferred } = transcript;
  const text = snippet.before + snippet.found + snippet.after;
  const seen = sightingJson(sighting ?? { seen: 'unknown' });
  return {
    sessionKey,
    inferred,
    sessionId,
    status,
    file,
    entryId,
    timestamp: time,
    role,
    toolName,
    snippet: text,
    ...seen,
  };
}

export async function matchesJson(batches: AsyncIterable<Hit[]>): Promise<object[]> {
  const matches: object[] = [];
  let chars = 0;
  for await (const hits of batches) {
    const batch = hits.map(hitJson);
    chars += JSON.stringify(batch).length;
    if (chars > LIMITS.answerChars) throw tooMuchAtOnce(t`Add --limit, or leave out --json.`);
    matches.push(...batch);
  }
  return matches;
}
