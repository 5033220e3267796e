import { type ReactNode, useMemo, useState } from 'react';
import { Confirmation } from './confirmation.tsx';
import { DialogContext } from './dialog-context.ts';
import { Prompt } from './prompt.tsx';
import type { DialogCommands } from './types.ts';

interface OpenDialog {
  id: number;
  isQuestion: boolean;
  element: ReactNode;
  cancel(): void;
}

/** The open dialogs, oldest first, and the ways to open one. */
export function useDialogs(): [readonly OpenDialog[], DialogCommands] {
  const [dialogs, setDialogs] = useState<readonly OpenDialog[]>([]);
  const commands = useMemo((): DialogCommands => {
    const open = new Set<OpenDialog>();
    let opened = 0;
    function ask<T>(isQuestion: boolean, draw: (answer: (value?: T) => void) => ReactNode): Promise<T | undefined> {
      return new Promise((resolve) => {
        const answer = (value?: T): void => {
          open.delete(dialog);
          setDialogs([...open]);
          resolve(value);
        };
        const dialog: OpenDialog = { id: opened++, isQuestion, element: draw(answer), cancel: answer };
        setDialogs([...open.add(dialog)]);
      });
    }
    return {
      prompt: (options) => ask<string>(false, (answer) => <Prompt {...options} onSubmit={answer} onCancel={answer} />),
      openPrompt: (draw) => void ask(false, draw),
      async confirm(question, details = { points: [] }, { signal, alsoYes } = {}) {
        if (signal?.aborted) return false;
        const answer = await ask<boolean | Promise<never>>(true, (give) => {
          signal?.addEventListener('abort', () => give(false), { once: true });
          if (details instanceof Promise) details.catch(() => give(details as Promise<never>));
          return <Confirmation question={question} details={details} alsoYes={alsoYes} onAnswer={give} />;
        });
        return answer ?? false;
      },
      dismissDialogs() {
        for (const dialog of open) dialog.cancel();
      },
    };
  }, []);
  return [dialogs, commands];
}

/** Shows one dialog: the text that is being written, or else the oldest question, or else the newest prompt. */
export function Dialogs({ dialogs }: { dialogs: readonly OpenDialog[] }): ReactNode {
  const [writingIn, setWritingIn] = useState<number>();
  const questions = dialogs.filter(({ isQuestion }) => isQuestion);
  const top = dialogs.find(({ id }) => id === writingIn) ?? questions[0] ?? dialogs.at(-1);
  return dialogs.map(({ id, element }) => {
    const setWriting = (isWriting: boolean): void => setWritingIn(isWriting ? id : undefined);
    return (
      <DialogContext key={id} value={{ isOnTop: id === top?.id, questionsWaiting: questions.length, setWriting }}>
        {element}
      </DialogContext>
    );
  });
}
