import { type ReactElement, useMemo } from 'react';
import { readFixedPromptUse } from '../../inspect/context/fixed-prompt.ts';
import type { Preview } from '../../inspect/context/preview.ts';
import { t } from '../../model/language.ts';
import type { Session } from '../../model/session.ts';
import { fixedPromptPage } from '../../view/context/standing.ts';
import { Panel } from '../components/panel.tsx';
import { Pending } from '../components/pending.tsx';
import { TextPage } from '../components/text-page.tsx';
import { useLoad } from '../hooks/use-load.ts';
import { useShell } from '../shell/contexts.ts';
import type { Page } from '../shell/use-navigation.ts';

function FixedPromptPage({ session, preview }: { session: Session; preview: Preview }): ReactElement {
  const { catalog, now } = useShell();
  const loaded = useLoad({
    of: [preview],
    work: (job) => readFixedPromptUse(catalog.installation, session, preview.fixedParts, { ...job, now: now() }),
  });
  const use = loaded.value;
  const layOut = useMemo(() => use && ((width: number) => fixedPromptPage(preview, use, width)), [preview, use]);
  return layOut ? (
    <TextPage layOut={layOut} />
  ) : (
    <Panel>
      <Pending {...loaded} />
    </Panel>
  );
}

export const fixedPromptOf = (session: Session, preview: Preview): Page => ({
  title: t`The fixed prompt`,
  element: <FixedPromptPage session={session} preview={preview} />,
});
