import { roughDuration } from '../../../model/time.ts';
import { spotOf, type TranscriptCheck } from '../check.ts';

export const compactionLoop: TranscriptCheck = ({ digest: { compactionRun: run } }) =>
  run && {
    code: 'compaction-loop',
    severity: 'warning',
    message: `It was compacted ${run.count} times within ${roughDuration(run.spanMs)}. Each time costs a model call and loses detail.`,
    fix: 'Check the token count, and that agents.defaults.compaction leaves room in the window. Then reset the session.',
    ...spotOf(run),
  };
