import { setTimeout as sleep } from 'node:timers/promises';
import { sightOf } from '../../inspect/context/seen.ts';
import type { Sight } from '../../model/sighting.ts';
import type { Transcript } from '../../model/source.ts';
import { MINUTE } from '../../model/time.ts';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useNow, useSessionFinder, useTranscriptVersion } from '../hooks/use-stores.ts';

/** Scrolling through the list passes sessions faster than this, and then nothing is worked out for them. */
const REST_MS = 120;

/** What the model has of a transcript's messages, back to `since`. No frame waits for it. */
export function useSight(transcript: Transcript, since: number | undefined): Sight | undefined {
  const installation = useInstallation();
  const session = useSessionFinder()(transcript.sessionKey);
  const now = useNow();
  return useLoad({
    of: [transcript],
    // A reset comes due and a TTL runs out with the clock alone.
    version: [useTranscriptVersion(), session, installation.config, since, Math.floor(now / MINUTE)],
    isUnhurried: true,
    work:
      installation.can.readFiles &&
      (async ({ signal }) => {
        await sleep(REST_MS, undefined, { signal });
        return sightOf(installation, session, transcript, { now, since, signal });
      }),
  }).value;
}
