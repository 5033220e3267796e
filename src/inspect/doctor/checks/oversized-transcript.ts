import { byteSize, parseBytes } from '../../../model/bytes.ts';
import type { TranscriptCheck } from '../check.ts';

const SETTING = 'agents.defaults.compaction.maxActiveTranscriptBytes';
const DEFAULT_LIMIT = 10 * 2 ** 20;

export const oversizedTranscript: TranscriptCheck = ({ installation: { config }, digest: { bytes = 0 } }) => {
  const configured = parseBytes(config.settings.agents?.defaults?.compaction?.maxActiveTranscriptBytes);
  const limit = configured ?? DEFAULT_LIMIT;
  if (bytes <= limit) return undefined;
  return {
    code: 'oversized-transcript',
    severity: 'warning',
    message: `The transcript is ${byteSize(bytes)}, over ${configured ? `the ${byteSize(limit)} of ${SETTING}` : byteSize(limit)}.`,
    fix: 'Reset the session; its history is archived. Compaction alone does not shrink the file.',
  };
};
