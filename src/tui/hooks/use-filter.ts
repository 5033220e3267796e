import { useState } from 'react';
import { t } from '../../model/language.ts';
import { useBack } from '../keys/use-actions.ts';
import { useShell } from '../shell/contexts.ts';

export interface Filter {
  text: string;
  isEditing: boolean;
  edit(): Promise<void>;
  clear(): void;
}

/** A list's filter, which follows the prompt as it is typed. Esc clears it. */
export function useFilter(help: string): Filter {
  const { prompt } = useShell();
  const [{ text, isEditing }, set] = useState({ text: '', isEditing: false });
  const clear = (): void => set({ text: '', isEditing: false });
  useBack(text !== '' && clear);

  async function edit(): Promise<void> {
    const onChange = (typed: string): void => set({ text: typed.trim(), isEditing: true });
    const answer = await prompt({ label: t`filter`, initial: text, help, onChange });
    set({ text: answer?.trim() ?? '', isEditing: false });
  }
  return { text, isEditing, edit, clear };
}
