import { itemText } from '../../inspect/history.ts';
import type { Transcript } from '../../model/source.ts';
import { sourceOf, transcriptOf } from '../../storage/installation.ts';
import { counted, dateTime, shortKey } from '../../view/format.ts';
import { jsonLines } from '../../view/json.ts';
import { wrap } from '../../view/layout.ts';
import { faint, type Line, line, span } from '../../view/line.ts';
import { failureLines, type Loader } from '../shell/loader.ts';
import type { Motion, Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';
import { Reader } from './reader.ts';

const isSameTranscript = (a: Transcript | undefined, b: Transcript | undefined): boolean =>
  a?.file === b?.file && a?.sessionId === b?.sessionId;

class HistoryPane implements Pane {
  reader?: Reader;
  /** An earlier generation, or an archive found by a search, shown in place of the selection's transcript. */
  private pinned?: { transcript: Transcript; forKey?: string };
  private readVersion = -1;
  private readonly earlier: Loader<Transcript[]>;

  constructor(readonly shell: Shell) {
    this.earlier = shell.loader();
  }

  subtitle(): string | undefined {
    const key = this.pinned ? this.pinned.transcript.sessionKey : this.shell.session?.key;
    const state = this.reader?.seeking
      ? 'searching, esc stops'
      : !this.reader?.view.following && !this.pinned && 'paused';
    return [key && shortKey(key), this.reader && state].filter(Boolean).join(' · ');
  }

  lines(viewport: Viewport): Line[] {
    const { width, height, focused } = viewport;
    const reader = this.currentReader();
    if (!reader) return [line(faint('No session is selected.'))];
    const notes = [
      ...this.generationLines(focused, width),
      ...(reader.failure ? failureLines(reader.failure, width) : []),
    ];
    if (!reader.isEmpty) return [...notes, ...reader.view.lines({ ...viewport, height: height - notes.length })];
    const isRemote = !this.shell.installation.can.readFiles;
    const isStored = isRemote || (reader.isLoaded && !reader.failure && reader.transcript.size() !== undefined);
    const why = isStored
      ? 'No messages yet.'
      : `No messages: ${reader.transcript.file} does not exist. A session has none before its first turn.`;
    return reader.failure ? notes : [...notes, ...wrap(line(faint(reader.isLoaded ? why : 'Reading…')), width)];
  }

  move(motion: Motion): void {
    this.currentReader()?.move(motion);
  }

  back(): boolean {
    const { reader, pinned } = this;
    if (reader?.seeking) reader.seeking.abort();
    else if (reader?.sought) reader.sought = '';
    else if (pinned) this.pinned = undefined;
    else return false;
    return true;
  }

  close(): void {
    this.reader?.close();
  }

  async find(): Promise<void> {
    const sought = await this.shell.prompt({ label: 'find', help: 'searches back from the cursor' });
    if (!sought || !this.reader) return;
    this.reader.sought = sought;
    this.reader.find('older', true);
  }

  toggleFollow(): void {
    if (this.reader?.view.following) this.reader.view.following = false;
    else this.reader?.follow();
  }

  async changeGeneration(step: 1 | -1): Promise<void> {
    const { session, installation } = this.shell;
    if (!session) return;
    const earlier = this.earlier.current.value ?? (await sourceOf(installation, session).earlierTranscripts(session));
    const index = earlier.findIndex((one) => isSameTranscript(one, this.pinned?.transcript)) + step;
    const transcript = earlier[index];
    if (transcript) this.pinned = { transcript, forKey: session.key };
    else if (index < 0) this.pinned = undefined;
    else this.shell.notify('No earlier transcript is known for this session.', 'warn');
  }

  showRaw(): void {
    const item = this.reader?.selected;
    if (item)
      this.shell.page(`Entry ${item.entry?.id ?? ''}`, (width) =>
        jsonLines(item.entry ? JSON.parse(item.text) : item.text, width),
      );
  }

  showContextThen(): void {
    const entryId = this.reader?.selected?.entry?.id;
    if (!this.reader || !entryId) return;
    this.shell.pickedTurn = { entryId, transcript: this.reader.transcript };
    this.shell.show('context');
  }

  private currentReader(): Reader | undefined {
    const { shell } = this;
    const { session, installation } = shell;
    const live = session && transcriptOf(installation, session);
    const target = shell.takeHistoryTarget();
    if (target) {
      const isElsewhere = target.transcript && !isSameTranscript(target.transcript, live);
      this.pinned =
        target.transcript && isElsewhere ? { transcript: target.transcript, forKey: session?.key } : undefined;
    }
    if (this.pinned?.forKey !== session?.key) this.pinned = undefined;

    const transcript = this.pinned?.transcript ?? live;
    if (!isSameTranscript(transcript, this.reader?.transcript)) {
      this.reader?.close();
      this.reader = transcript && new Reader(shell, transcript);
      this.readVersion = -1;
    }
    const { reader } = this;
    if (!reader) return undefined;
    if (this.readVersion !== shell.transcriptVersion) reader.refresh();
    this.readVersion = shell.transcriptVersion;
    reader.streaming = this.pinned ? '' : shell.streamingReply;
    if (target) reader.sought = target.find ?? '';
    if (target?.entryId) reader.goTo(target.entryId);
    return reader;
  }

  /** Finding archives lists a directory that may be huge, so it waits until the operator is reading here. */
  private generationLines(focused: boolean, width: number): Line[] {
    const { session, installation } = this.shell;
    const earlier =
      focused && session
        ? this.earlier.get({
            of: [session.key, session.row.sessionId],
            work: () => sourceOf(installation, session).earlierTranscripts(session),
          }).value
        : undefined;
    if (!this.pinned)
      return earlier?.length
        ? [line(faint(`  ${counted(earlier.length, 'earlier transcript')}: [ opens the latest`))]
        : [];
    const { status, archivedAt, sessionId } = this.pinned.transcript;
    const what = `${status === 'live' ? 'Not current' : `Archive (${status}${archivedAt ? ` ${dateTime(archivedAt)}` : ''})`} ${sessionId.slice(0, 8)}`;
    return wrap(line(span(what, 'warn'), faint(' · [ older  ] newer  esc current')), width);
  }
}

const whyNoItem = ({ reader }: HistoryPane): string | undefined =>
  reader?.selected ? undefined : 'There are no messages.';
const whyNoFind = ({ reader }: HistoryPane): string | undefined =>
  reader?.sought ? undefined : 'Find something with / first.';

export const HISTORY_PANE: PaneDefinition<HistoryPane> = {
  id: 'history',
  title: 'History',
  create: (shell) => new HistoryPane(shell),
  actions: [
    {
      id: 'unfold',
      keys: ['enter'],
      label: 'Unfold or fold the entry',
      hint: 'unfold',
      disabledReason: whyNoItem,
      run: ({ reader }) => reader?.toggleFold(),
    },
    {
      id: 'find',
      keys: ['/'],
      label: 'Find in this transcript',
      hint: 'find',
      disabledReason: whyNoItem,
      run: (pane) => pane.find(),
    },
    {
      id: 'find-next',
      keys: ['n'],
      label: 'Next older match',
      hint: 'older',
      disabledReason: whyNoFind,
      run: ({ reader }) => reader?.find('older'),
    },
    {
      id: 'find-previous',
      keys: ['N'],
      label: 'Next newer match',
      hint: 'newer',
      disabledReason: whyNoFind,
      run: ({ reader }) => reader?.find('newer'),
    },
    {
      id: 'turn',
      keys: ['t'],
      label: 'The context the model had at this turn',
      hint: 'context then',
      disabledReason: whyNoItem,
      run: (pane) => pane.showContextThen(),
    },
    { id: 'follow', keys: ['f'], label: 'Follow new messages, or pause', run: (pane) => pane.toggleFollow() },
    {
      id: 'older-transcript',
      keys: ['['],
      label: 'The transcript before the reset',
      run: (pane) => pane.changeGeneration(1),
    },
    {
      id: 'newer-transcript',
      keys: [']'],
      label: 'The transcript after the reset',
      run: (pane) => pane.changeGeneration(-1),
    },
    {
      id: 'raw-entry',
      keys: ['y'],
      label: 'The entry as raw JSON',
      disabledReason: whyNoItem,
      run: (pane) => pane.showRaw(),
    },
    {
      id: 'copy',
      keys: ['c'],
      label: "Copy the entry's text",
      disabledReason: whyNoItem,
      run: ({ shell, reader }) => reader?.selected && shell.copy(itemText(reader.selected), 'the text'),
    },
  ],
};
