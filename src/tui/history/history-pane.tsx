import type { ReactElement } from 'react';
import { t } from '../../model/language.ts';
import type { Transcript } from '../../model/source.ts';
import { termFor } from '../../model/terms.ts';
import { sourceOf, transcriptOf } from '../../storage/installation.ts';
import { counted, dateTime, shortKey } from '../../view/format.ts';
import { pendingMessageLines } from '../../view/history.ts';
import { wrap } from '../../view/layout.ts';
import { faint, line, span } from '../../view/line.ts';
import { Lines, Paragraph } from '../components/lines.tsx';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollList } from '../components/scroll-list.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useInstallation, useStore } from '../hooks/use-stores.ts';
import { useActions, useBack } from '../keys/use-actions.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import type { PaneDefinition } from '../shell/definitions.ts';
import { HISTORY_ACTIONS } from './actions.ts';
import { useTranscript } from './use-transcript.ts';

const isSameTranscript = (a: Transcript | undefined, b: Transcript | undefined): boolean =>
  a?.file === b?.file && a?.sessionId === b?.sessionId;

function ArchiveNote({
  transcript: { status, archivedAt, sessionId, isInferred },
}: {
  transcript: Transcript;
}): ReactElement {
  // A rewind and a cron run leave such a transcript too.
  const fate = status === 'reset' ? t`ended` : termFor(status);
  const what = status === 'live' ? t`Not current` : t`Archive (${fate}${archivedAt ? ` ${dateTime(archivedAt)}` : ''})`;
  const text = line(
    span(`${what} ${sessionId.slice(0, 8)}${isInferred ? t`, inferred` : ''}`, 'warn'),
    faint(t` · [ older  ] newer  esc current`),
  );
  return <Lines lines={wrap(text, usePane().width)} />;
}

function TranscriptPanel({ transcript, isLive }: { transcript: Transcript; isLive: boolean }): ReactElement {
  const [shell, installation, { session }, { isFocused }] = [useShell(), useInstallation(), useSelection(), usePane()];
  const view = useTranscript(transcript, isLive);
  const readEarlier = async (): Promise<Transcript[]> =>
    session ? sourceOf(installation, session).earlierTranscripts(session) : [];
  // Finding archives lists a directory that may be huge, so it waits until the operator is reading here.
  const earlier = useLoad({ of: [session?.key, session?.row.sessionId], work: isFocused && readEarlier }).value;

  async function changeGeneration(step: 1 | -1): Promise<void> {
    if (isLive && installation.profile.reset.staysInTranscript) {
      if (await view.findReset(step > 0 ? 'older' : 'newer'))
        return shell.notify(t`What came before this reset is above it.`);
      if (step < 0) return view.list.setFollowing(true);
    }
    const all = earlier ?? (await shell.loads.track(readEarlier()));
    const index = (isLive ? -1 : all.findIndex((one) => isSameTranscript(one, transcript))) + step;
    if (index < all.length) shell.showInHistory({ transcript: all[index] });
    else shell.notify(t`No earlier transcript or reset is known for this session.`, 'warn');
  }
  useActions(HISTORY_ACTIONS, { ...view, shell, transcript, changeGeneration });
  useBack(view.stepOut ?? (!isLive && (() => shell.showInHistory({}))));

  function whyEmpty(): string {
    if (!view.isLoaded) return t`Reading…`;
    if (!installation.can.readFiles || transcript.size() !== undefined) return t`No messages yet.`;
    return t`No messages: ${transcript.file} does not exist. A session has none before its first turn.`;
  }
  const isOwn = isLive || transcript.sessionKey === session?.key;
  return (
    <Panel
      session={isOwn ? session : undefined}
      subtitle={[
        !isOwn && transcript.sessionKey && shortKey(transcript.sessionKey),
        view.isSeeking ? t`searching, esc stops` : isLive && !view.list.isFollowing && t`paused`,
      ]}
    >
      {!isLive && <ArchiveNote transcript={transcript} />}
      {isLive && isFocused && earlier?.[0] && (
        <Paragraph text={t`  ${counted(earlier.length, 'earlier transcript')}: [ opens the latest`} tone="faint" />
      )}
      {view.failure ? (
        <Pending failure={view.failure} isLoading={false} />
      ) : (
        view.list.count === 0 && <Paragraph text={whyEmpty()} tone="faint" />
      )}
      <ScrollList list={view.list} />
    </Panel>
  );
}

/** Before the first message has made a session. */
function NoSession(): ReactElement {
  const [pending, { width }] = [useStore(useShell().unsent, (one) => one.pending), usePane()];
  const lines = pending.flatMap(({ text }) => pendingMessageLines({ text }, width));
  return (
    <Panel>
      <Lines lines={lines.length > 0 ? lines : [[faint(t`No session is selected.`)]]} />
    </Panel>
  );
}

/** The selected session's transcript, or in its place an earlier one or an archive that a search found. */
function HistoryPane(): ReactElement {
  const [installation, { session, historyTarget }] = [useInstallation(), useSelection()];
  const live = session && transcriptOf(installation, session);
  const transcript = historyTarget?.transcript ?? live;
  return transcript ? (
    <TranscriptPanel transcript={transcript} isLive={isSameTranscript(transcript, live)} />
  ) : (
    <NoSession />
  );
}

export const HISTORY_PANE: PaneDefinition = {
  id: 'history',
  key: '2',
  title: t`History`,
  purpose: t`the conversation`,
  actions: HISTORY_ACTIONS,
  component: HistoryPane,
};
