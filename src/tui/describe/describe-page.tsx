import { type ReactElement, useState } from 'react';
import { bearsOn } from '../../doctor/doctor.ts';
import { describeSession } from '../../inspect/describe/describe.ts';
import { t } from '../../model/language.ts';
import { sourceOf } from '../../storage/installation.ts';
import { describeLines, doctorSection } from '../../view/describe.ts';
import type { Line } from '../../view/line.ts';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { ScrollText } from '../components/scroll-list.tsx';
import { asCopied } from '../components/text-page.tsx';
import { useLoad } from '../hooks/use-load.ts';
import {
  useAccount,
  useActivity,
  useFindings,
  useInstallation,
  useNow,
  useSessionFinder,
  useTranscriptVersion,
} from '../hooks/use-stores.ts';
import type { Action } from '../keys/keymap.ts';
import { useActions } from '../keys/use-actions.ts';
import { usePane, useSelection, useShell } from '../shell/contexts.ts';
import { type AppScope, type KeyGroup, whyNoSession } from '../shell/definitions.ts';

/** Large enough that copied text is neither wrapped nor cut. */
const COPY_SIZE = { width: 400, height: Infinity };
/** Of the header, the title and the footer. */
const OTHER_ROWS = 4;

export const DESCRIBE_KEYS: KeyGroup<{ hasArchive: boolean; openEarlier(): unknown; copy(): unknown }> = {
  title: t`Describe`,
  actions: [
    {
      id: 'older-transcript',
      keys: ['[', 'enter'],
      label: t`Read what came before the last reset, or in the session that this chat had before`,
      hint: t`earlier transcript`,
      disabledReason: ({ hasArchive }) => (hasArchive ? undefined : t`This session has not been reset.`),
      run: ({ openEarlier }) => openEarlier(),
    },
    { id: 'copy', keys: ['c'], label: t`Copy the description`, hint: t`copy`, run: ({ copy }) => copy() },
  ],
};

/** The selected session's description, kept current while it is open. */
function DescribePage(): ReactElement {
  const shell = useShell();
  const [{ session }, pane] = [useSelection(), usePane()];
  const [installation, activity, findings, now] = [useInstallation(), useActivity(), useFindings(), useNow()];
  const [tracer] = useState(() => shell.monitor.newTracer());
  const loaded = useLoad({
    of: [session?.key, session?.store],
    version: [useTranscriptVersion(), activity, useAccount()],
    work: session && (() => describeSession(installation, session, activity, now, tracer)),
  });

  function layOut(size: typeof COPY_SIZE): Line[] {
    if (!session || !loaded.value) return [];
    const own = findings.filter((finding) => bearsOn(finding, session));
    return [...describeLines(loaded.value, installation.config, now, size), ...doctorSection(own, size.width)];
  }

  const sessionOf = useSessionFinder();
  const reset = loaded.value?.timeline.find(({ kind }) => kind === 'reset' || kind === 'elsewhere');
  useActions(DESCRIBE_KEYS.actions, {
    hasArchive: reset !== undefined,
    async openEarlier() {
      if (reset?.sessionKey) {
        shell.select(sessionOf(reset.sessionKey));
        return shell.showInHistory({});
      }
      // Since 2026.8 a reset is an entry, and what came before it stands above it.
      if (reset?.entryId) return shell.showInHistory({ entryId: reset.entryId });
      const [transcript] = session
        ? await shell.loads.track(sourceOf(installation, session).earlierTranscripts(session))
        : [];
      shell.showInHistory({ transcript });
    },
    copy: () => shell.copy(asCopied(layOut(COPY_SIZE)), t`the description`),
  });
  return (
    <Panel session={session}>
      {loaded.value ? (
        <ScrollText lines={layOut({ width: pane.width, height: pane.rows - OTHER_ROWS })} />
      ) : (
        <Pending {...loaded} />
      )}
    </Panel>
  );
}

export const OPEN_DESCRIBE: Action<AppScope> = {
  id: 'describe',
  keys: ['d'],
  label: t`Describe: why it is silent, why it forgot, its token count`,
  hint: t`why`,
  disabledReason: (scope) =>
    scope.navigation.pages.at(-1)?.title === DESCRIBE_KEYS.title ? t`It is open.` : whyNoSession(scope),
  // It follows the selection, so it stays.
  run: ({ shell }) => shell.open({ title: DESCRIBE_KEYS.title, element: <DescribePage />, isGeneral: true }),
};
