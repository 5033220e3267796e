import { HOW_TO_CONVERT, NOT_UTF8 } from '../../../model/encoding.ts';
import { andMore, spotOf, type TranscriptCheck, whileStopped } from '../check.ts';

export const corruptLine: TranscriptCheck = ({ installation, digest: { damaged } }) => {
  if (!damaged) return undefined;
  const { line, damage, isUnfinished } = damaged.first;
  return {
    code: 'corrupt-line',
    severity: isUnfinished ? 'warning' : 'error',
    message: isUnfinished
      ? `The last line (${line}) ${damage}: a write was cut short, or is under way.`
      : `Line ${line} ${damage}, so the model never sees it.${andMore(damaged)}`,
    fix:
      damage === NOT_UTF8
        ? HOW_TO_CONVERT
        : `${whileStopped(installation)}, restore the line from a backup or remove it.`,
    ...spotOf(damaged.first),
  };
};
