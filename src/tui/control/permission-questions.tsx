import { type ReactNode, useEffect } from 'react';
import { answerQuestion } from '../../control/engine/asides.ts';
import { t } from '../../model/language.ts';
import { useActivity, useStore } from '../hooks/use-stores.ts';
import { useShell } from '../shell/contexts.ts';

/** Its dialog is open for as long as it is mounted. */
function Question({ id, text }: { id: string; text: string }): null {
  const { confirm, report, catalog, controller, live } = useShell();
  useEffect(() => {
    const withdrawn = new AbortController();
    const [question = '', ...quoted] = text.split('\n');
    const points = [...quoted, t`Its turn waits for you. Without an answer, nothing is sent.`];
    async function ask(): Promise<void> {
      const isAllowed = await confirm(question, { points }, { signal: withdrawn.signal });
      if (withdrawn.signal.aborted) return;
      await answerQuestion(catalog.installation, controller.access(), id, isAllowed);
      await live.catchUp();
    }
    ask().catch(report);
    return () => withdrawn.abort();
  }, [id, text, confirm, report, catalog, controller, live]);
  return null;
}

/** Asks what turns are waiting to hear, whichever process runs them. */
export function PermissionQuestions(): ReactNode {
  const { sessions } = useActivity();
  const mayAnswer = useStore(useShell().live, ({ access }) => access.via === 'engine');
  return mayAnswer && sessions.map(({ question }) => question && <Question key={question.id} {...question} />);
}
