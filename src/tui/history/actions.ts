import { type HistoryItem, itemText } from '../../inspect/history/history.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import type { Transcript } from '../../model/source.ts';
import { whom } from '../../view/people.ts';
import { jsonPage, whyNoFind } from '../components/text-page.tsx';
import { askAndWrite, whyNoWrites } from '../control/write.ts';
import type { Action } from '../keys/keymap.ts';
import type { Shell } from '../shell/contexts.ts';
import type { TranscriptView } from './use-transcript.ts';

interface Reading extends TranscriptView {
  shell: Shell;
  transcript: Transcript;
  changeGeneration(step: 1 | -1): Promise<void>;
}

const whyNoItem = ({ selected }: Reading): string | undefined => (selected ? undefined : t`There are no messages.`);

/** A tool call comes with its results. */
const itemsOf = ({ selected }: Reading): HistoryItem[] => (selected ? [selected.item, ...selected.results] : []);

async function askAndFind({ shell, find }: Reading): Promise<void> {
  const text = await shell.prompt({ label: t`find`, help: t`searches back from the cursor` });
  if (text) await find('older', text);
}

function showRaw(reading: Reading): void {
  const values = itemsOf(reading).map(({ entry, text }) => (entry ? JSON.parse(text) : text));
  reading.shell.open(
    jsonPage(t`Entry ${reading.selected?.item.entry?.id ?? ''}`, values.length > 1 ? values : values[0]),
  );
}

function showContextThen(reading: Reading): void {
  const { shell, transcript } = reading;
  const entryId = itemsOf(reading)[0]?.entry?.id;
  if (!entryId) return;
  shell.pickTurn({ entryId, transcript });
  shell.show('context');
}

const currentSession = ({ shell, transcript }: Reading): Session | undefined =>
  shell.catalog.installation.sessions.find(
    ({ key, row }) => key === transcript.sessionKey && row.sessionId === transcript.sessionId,
  );

function rewind(reading: Reading): unknown {
  const [session, to] = [currentSession(reading), reading.selected?.item.entry?.id];
  if (!session || to === undefined) return undefined;
  const write = {
    action: 'rewind',
    target: reading.shell.monitor.titles.targetFor(session),
    to,
    wholeTurn: true,
  } as const;
  return askAndWrite(reading.shell, write, t`Rewind ${whom(write.target)} to the end of this turn?`);
}

function whyNoRewind(reading: Reading): string | undefined {
  const isCurrent = reading.transcript.status === 'live' && currentSession(reading);
  return (
    whyNoWrites({ access: reading.shell.controller.access() }) ??
    whyNoItem(reading) ??
    (isCurrent ? undefined : t`This is an earlier transcript. u takes back a reset.`)
  );
}

const copyText = (reading: Reading): Promise<void> =>
  reading.shell.copy(itemsOf(reading).map(itemText).filter(Boolean).join('\n\n'), t`the text`);

export const HISTORY_ACTIONS: readonly Action<Reading>[] = [
  {
    id: 'unfold',
    keys: ['enter'],
    label: t`Unfold or fold the entry, with what the model still has of it`,
    hint: t`unfold`,
    disabledReason: whyNoItem,
    run: ({ toggleFold }) => toggleFold(),
  },
  {
    id: 'find',
    keys: ['/'],
    label: t`Find in this transcript`,
    hint: t`find`,
    disabledReason: whyNoItem,
    run: askAndFind,
  },
  {
    id: 'find-next',
    keys: ['n'],
    label: t`Next older match`,
    hint: t`older`,
    disabledReason: whyNoFind,
    run: ({ find }) => find('older'),
  },
  {
    id: 'find-previous',
    keys: ['N'],
    label: t`Next newer match`,
    hint: t`newer`,
    disabledReason: whyNoFind,
    run: ({ find }) => find('newer'),
  },
  {
    id: 'turn',
    keys: ['T'],
    label: t`The context the model had at this turn`,
    hint: t`context then`,
    disabledReason: whyNoItem,
    run: showContextThen,
  },
  {
    id: 'rewind',
    keys: ['r'],
    label: t`Rewind the session to the end of this turn`,
    hint: t`rewind`,
    isDestructive: true,
    disabledReason: whyNoRewind,
    run: rewind,
  },
  { id: 'follow', keys: ['f'], label: t`Follow new messages, or pause`, run: ({ toggleFollow }) => toggleFollow() },
  {
    id: 'older-transcript',
    keys: ['['],
    label: t`The transcript before the reset`,
    run: ({ changeGeneration }) => changeGeneration(1),
  },
  {
    id: 'newer-transcript',
    keys: [']'],
    label: t`The transcript after the reset`,
    run: ({ changeGeneration }) => changeGeneration(-1),
  },
  { id: 'raw-entry', keys: ['y'], label: t`The entry as raw JSON`, disabledReason: whyNoItem, run: showRaw },
  { id: 'copy', keys: ['c'], label: t`Copy the entry's text`, disabledReason: whyNoItem, run: copyText },
];
