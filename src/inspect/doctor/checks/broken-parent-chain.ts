import { andMore, spotOf, type TranscriptCheck, whileStopped } from '../check.ts';

export const brokenParentChain: TranscriptCheck = ({ installation, digest: { orphaned, damaged } }) => {
  if (!orphaned) return undefined;
  const { parentId, isFirst } = orphaned.first;
  const place = { code: 'broken-parent-chain', ...spotOf(orphaned.first) };
  if (isFirst && orphaned.count === 1 && !damaged) {
    return {
      ...place,
      severity: 'info',
      message: `The first entry's parent ${parentId} is gone, as after the transcript was cut to a number of lines.`,
      fix: 'Nothing, if that was meant. The earlier entries are in the .bak file beside it.',
    };
  }
  return {
    ...place,
    severity: 'error',
    message: `An entry's parent ${parentId} cannot be read, so the model gets nothing from before it.${andMore(orphaned)}`,
    fix: `${whileStopped(installation)}, set its parentId to the id of the last good entry above it. Or reset the session.`,
  };
};
