import { createContext } from 'react';

interface DialogPlace {
  /** Only the dialog on top is drawn and takes keys. The others keep their state. */
  isOnTop: boolean;
  /** How many questions wait behind it. */
  questionsWaiting: number;
  /** A question never comes up over a text that is being written. */
  setWriting(isWriting: boolean): void;
}

export const DialogContext = createContext<DialogPlace>({ isOnTop: true, questionsWaiting: 0, setWriting: () => {} });
