import { duplicateKeys } from '../../../config/duplicates.ts';
import type { StateCheck } from '../check.ts';

/** People write comments as keys in files that must be plain JSON. */
const COMMENT_KEY = /(?:^|\.)(?:\/\/|#|[_$]comment)[^.]*$/;

export const duplicateConfigKey: StateCheck = ({ installation }) =>
  duplicateKeys(installation.inputs.document.root)
    .filter(({ setting }) => !COMMENT_KEY.test(setting))
    .map(({ setting, file, line, keptLine }) => ({
      code: 'duplicate-config-key',
      severity: 'warning',
      message: `${setting} is written twice. Only the one on line ${keptLine} counts: all that is under the one on line ${line} is discarded.`,
      fix: 'Merge the two into one.',
      subject: setting,
      file,
      line,
    }));
