import { useEffectEvent, useLayoutEffect, useMemo, useRef } from 'react';
import { withDividersInPlace } from '../../inspect/history/dividers.ts';
import type { HistoryItem } from '../../inspect/history/history.ts';
import { marksFrom } from '../../inspect/history/marks.ts';
import { HistoryReader, type ReaderState } from '../../inspect/history/reader.ts';
import { type HistoryRow, historyRows, holdsText } from '../../inspect/history/rows.ts';
import { withChannels } from '../../inspect/routes/channel.ts';
import { t } from '../../model/language.ts';
import type { Transcript } from '../../model/source.ts';
import { highlight } from '../../view/highlight.ts';
import { dayLines, itemLines, markLines } from '../../view/history.ts';
import type { Line } from '../../view/line.ts';
import type { Motion } from '../components/scroll.ts';
import { GUTTER, type ScrollListState, useScrollList } from '../components/use-scroll-list.ts';
import { useStateFor } from '../hooks/use-state-for.ts';
import { useInstallation, useStore, useTranscriptVersion } from '../hooks/use-stores.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { HistoryTarget } from '../shell/use-navigation.ts';
import { useFates } from './use-fates.ts';
import { useLiveLines } from './use-live-lines.ts';
import { useSight } from './use-sight.ts';

const FOLDED_CHARS = 6000;
const UNFOLDED_CHARS = 200_000;
/** The next page is read when the cursor comes this close to the end of the window. */
const READ_AHEAD = 25;
/** The last block of the list, while something is not stored yet. */
const LIVE = 'live';
const NO_MARKS = { verdicts: [], unstored: [] };

export interface TranscriptView extends ReaderState {
  list: ScrollListState<HistoryRow | typeof LIVE>;
  selected?: HistoryRow;
  sought: string;
  /** The nearest match that is older or newer than the cursor. A new text may match at the cursor too. */
  find(direction: 'older' | 'newer', text?: string): Promise<void>;
  /** Moves the cursor to the nearest reset inside the transcript. False if there is none. */
  findReset(direction: 'older' | 'newer'): Promise<boolean>;
  toggleFold(): void;
  toggleFollow(): void;
  /** What Esc would undo. */
  stepOut?(): void;
}

/** One transcript on screen: the loaded stretch, the cursor, what is unfolded and what is sought. */
export function useTranscript(current: Transcript, isLive: boolean): TranscriptView {
  const { loads, notify, report } = useShell();
  const [{ session, historyTarget }, { profile, config }] = [useSelection(), useInstallation()];
  const [transcript] = useStateFor([current.file, current.sessionId], current);
  const reader = useMemo(() => new HistoryReader(transcript, profile), [transcript, profile]);
  const state = useStore(reader, (one) => one.state);
  const [sought, setSought] = useStateFor([reader, historyTarget], historyTarget?.find ?? '');
  const [unfolded, setUnfolded] = useStateFor<readonly number[]>([reader], []);
  const { items, dividers } = useMemo(() => withDividersInPlace(state.items, profile.pruning), [state.items, profile]);
  const rows = useMemo(() => historyRows(items), [items]);
  const sight = useSight(transcript, state.items[0]?.time);
  const fates = useFates(isLive ? session : undefined, state.items);
  const marksAt = useMemo(() => marksFrom(fates), [fates]);
  const liveLines = useLiveLines(
    isLive && !state.hasNewer ? session?.key : undefined,
    state.items,
    fates,
    usePane().width - GUTTER,
  );
  const hasLive = liveLines.length > 0;
  const blocks = useMemo(() => (hasLive ? ([...rows, LIVE] as const) : rows), [rows, hasLive]);

  const drawn = useRef(new WeakMap<HistoryItem, { style: string; lines: Line[] }>()).current;
  function rowLines({ item, results }: HistoryRow, width: number, index: number): Line[] {
    const isUnfolded = unfolded.includes(item.position);
    const start = index === 0 && !state.hasOlder ? t`start of ${transcript.sessionId.slice(0, 8)}` : undefined;
    const divider = dividers.get(item);
    /** A compaction stands out of its time. */
    const neighbour = (step: number): HistoryItem | undefined =>
      [1, 2, 3].map((far) => rows[index + far * step]?.item).find((one) => !one || !dividers.has(one));
    const marks = divider ? NO_MARKS : marksAt(item, neighbour(1) ?? (state.hasNewer ? item : undefined));
    const seen = [item, ...results].map(({ entry, time }) => sight?.({ id: entry?.id, time }, true));
    const style = JSON.stringify([width, isUnfolded, seen, index === 0, start, sought, marks, divider]);
    const cached = drawn.get(item);
    if (cached?.style === style) return cached.lines;
    const body = itemLines(
      withChannels(item, session, config.settings),
      {
        width,
        unfolded: isUnfolded,
        mostChars: isUnfolded ? UNFOLDED_CHARS : FOLDED_CHARS,
        sight,
        divider,
        sessionKey: transcript.sessionKey,
      },
      results,
    );
    const lines = [
      ...(divider ? [] : dayLines(item, neighbour(-1), width, start)),
      ...body.map((one) => highlight(one, sought)),
      ...markLines(marks, width),
    ];
    drawn.set(item, { style, lines });
    return lines;
  }

  const list = useScrollList<HistoryRow | typeof LIVE>({
    items: blocks,
    style: 'bar',
    follows: true,
    hasMore: state.hasNewer,
    of: reader,
    keyOf: (block) => (block === LIVE ? block : block.item.position),
    lines: (block, width, index) => (block === LIVE ? liveLines : rowLines(block, width, index)),
    onMove: (_, index, motion) => void loads.track(readOn(index, motion)).catch(report),
  });
  const selected = rows[Math.min(list.cursor, rows.length - 1)];

  async function readOn(index: number, motion: Motion): Promise<unknown> {
    if ('edge' in motion && motion.edge === 'end') return list.setFollowing(true);
    if ('edge' in motion && state.hasOlder) return arrive(reader.seekStart());
    if (state.hasOlder && index < READ_AHEAD) return reader.show('showOlder');
    return state.hasNewer && index >= rows.length - READ_AHEAD && reader.show('showNewer');
  }

  async function arrive(seeking: Promise<HistoryItem | undefined>, text = '', notFound?: string): Promise<void> {
    const found = await loads.track(seeking);
    const row = historyRows(reader.state.items).find(
      ({ item, results }) => item === found || results.some((one) => one === found),
    );
    if (!found || !row) return void (notFound && notify(notFound, 'warn'));
    if (text && holdsText(found, text)) setUnfolded([...unfolded, row.item.position]);
    list.select(row, text);
  }

  const version = useTranscriptVersion();
  const wantsTip = list.isFollowing || !state.hasNewer;
  useLayoutEffect(() => () => reader.cancel(), [reader]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new version is what there is to read.
  useLayoutEffect(() => void (wantsTip && loads.track(reader.show('showTip'))), [loads, reader, wantsTip, version]);

  const visited = useRef<HistoryTarget>(undefined);
  const visit = useEffectEvent((target: HistoryTarget | undefined) => {
    if (!target?.entryId || target === visited.current) return;
    visited.current = target;
    list.setFollowing(false);
    arrive(
      reader.seekEntry(target.entryId),
      target.find,
      t`Entry ${target.entryId} is no longer in this transcript.`,
    ).catch(report);
  });
  useLayoutEffect(() => visit(historyTarget), [historyTarget]);

  return {
    ...state,
    list,
    selected,
    sought,
    find(direction, newText) {
      const text = newText ?? sought;
      const [first = 0, last = first] = [selected?.item.position, selected?.results.at(-1)?.position];
      const isBeyond = (position: number): boolean =>
        direction === 'newer' ? position > last : newText ? position <= last : position < first;
      setSought(text);
      list.setFollowing(false);
      return arrive(
        reader.seekMatch(direction, (item) => isBeyond(item.position) && holdsText(item, text)),
        text,
        direction === 'older' ? t`No older match for "${text}".` : t`No newer match for "${text}".`,
      );
    },
    async findReset(direction) {
      const from = selected?.item.position ?? 0;
      const isAhead = (position: number): boolean =>
        direction === 'newer' ? position > from : position < from || (list.isFollowing && position === from);
      const seeking = reader.seekMatch(direction, ({ kind, position }) => kind === 'reset' && isAhead(position));
      await arrive(seeking);
      return (await seeking) !== undefined;
    },
    toggleFold() {
      if (!selected) return;
      const { position } = selected.item;
      setUnfolded(unfolded.includes(position) ? unfolded.filter((one) => one !== position) : [...unfolded, position]);
      list.select(selected);
    },
    toggleFollow: () => list.setFollowing(!list.isFollowing),
    stepOut: state.isSeeking ? () => reader.stopSeeking() : sought ? () => setSought('') : undefined,
  };
}
