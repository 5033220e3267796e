import { setTimeout as sleep } from 'node:timers/promises';
import { useLayoutEffect, useMemo } from 'react';
import { isOutdated, type Preview, previewOf } from '../../inspect/context/preview.ts';
import { readContext, readReported } from '../../inspect/context/source.ts';
import { parseTime } from '../../model/time.ts';
import { type Loaded, useLoad } from '../hooks/use-load.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { useInstallation, useNow, useTranscriptVersion } from '../hooks/use-stores.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { WhatIf } from './use-what-if.ts';

/** A store with this many rows is searched for one of them only once the selection has come to rest. */
const LARGE_STORE_ROWS = 500;
const REST_MS = 300;
/** Of stored JSON. Working out more after every append would hold up the keys of the pane that has the focus. */
export const MOST_CHARS_UNFOCUSED = 4 * 2 ** 20;

/** The preview of the selected session or the picked turn. It is worked out again only when it would say something else. */
export function usePreview({
  config,
  clock,
  window,
  isActive,
  isTuned,
}: WhatIf): Loaded<Preview> & { isTooLarge: boolean } {
  const [{ session, pickedTurn }, { isFocused }] = [useSelection(), usePane()];
  const [installation, transcriptVersion, realNow] = [useInstallation(), useTranscriptVersion(), useNow()];
  const identity = [session?.store, session?.key, session?.row.sessionId];
  const loaded = useLoad({
    of: [...identity, pickedTurn],
    version: [pickedTurn ?? transcriptVersion, session, installation.profile.name, isFocused],
    work:
      session &&
      (async ({ signal }) => {
        const mostChars = isFocused ? undefined : MOST_CHARS_UNFOCUSED;
        const source = await readContext(installation, session, { turn: pickedTurn, signal, mostChars });
        return { installation, source: mostChars && source.cutShort === 'limit' ? undefined : source };
      }),
  });
  const isLargeStore = installation.sessions.length > LARGE_STORE_ROWS;
  const { value: reported } = useLoad({
    of: [...identity, session && 'systemPromptReport' in session.row],
    isUnhurried: isLargeStore,
    work:
      session &&
      (async ({ signal }) => {
        if (isLargeStore) await sleep(REST_MS, undefined, { signal });
        return readReported(installation, session, signal);
      }),
  });

  const { controller } = useShell();
  const { value: facts } = useLoad({
    of: identity,
    version: [transcriptVersion, installation.config],
    // A gateway may be slow to answer.
    isUnhurried: installation.detection.owner !== 'native',
    work: session && (() => controller.promptFacts(session)),
  });

  const { source, installation: readFrom } = loaded.value ?? {};
  const from = source?.turn?.time ?? realNow;
  const now = parseTime(clock ?? '', from) ?? from;
  const [shownAt, setShownAt] = useStateFor([source, config, clock, window], now);
  const waitsForTtl = isTuned && clock === undefined;
  const preview = useMemo(() => {
    const made =
      source &&
      readFrom &&
      previewOf(readFrom, { ...source, reported, ...facts }, { config, now: shownAt, window, waitsForTtl });
    return made && { ...made, isWhatIf: made.isWhatIf || isActive };
  }, [readFrom, source, reported, facts, config, shownAt, window, isActive, waitsForTtl]);
  useLayoutEffect(() => {
    if (source && preview && now !== shownAt && isOutdated(installation, source.session, preview, now)) setShownAt(now);
  });
  return { ...loaded, value: preview, isTooLarge: loaded.value !== undefined && !source && !isFocused };
}
