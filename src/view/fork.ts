import type { Fork } from '../control/fork.ts';
import { t } from '../model/language.ts';
import { counted } from '../model/numbers.ts';
import { faint, type Line, line, span } from './line.ts';
import { firstSkipped } from './search.ts';

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export const forkLines = ({ stateDir, sessionKey, keyVariable, messages, skipped }: Fork): Line[] => [
  line(t`Copied ${counted(messages, 'message')} of ${sessionKey} into a sandbox. Open it with:`),
  line('  ', span(`clawscope --state-dir ${shellWord(stateDir)}`, 'code')),
  [faint(t`No key, chat route or workspace file was copied. If the model needs a key, set ${keyVariable}.`)],
  ...firstSkipped(skipped),
];
