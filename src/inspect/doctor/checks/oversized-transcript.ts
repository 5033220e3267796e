import { own } from '../../../model/lenient.ts';
import { grouped } from '../../../model/numbers.ts';
import type { TranscriptCheck } from '../check.ts';

const SETTING = 'agents.defaults.compaction.maxActiveTranscriptBytes';
const UNIT_BYTES = { k: 2 ** 10, m: 2 ** 20, g: 2 ** 30, t: 2 ** 40 };
const DEFAULT_LIMIT = 10 * UNIT_BYTES.m;

/** `8192`, `8kb`, `1.5MB`. Zero turns the setting off. */
function parseBytes(size: string | number | undefined): number | undefined {
  if (size === undefined) return undefined;
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*([kmgt])?b?$/.exec(`${size}`.trim().toLowerCase()) ?? [];
  return Number(amount) * (own(UNIT_BYTES, unit) ?? 1) || undefined;
}

const readable = (bytes: number): string =>
  bytes < 10 * UNIT_BYTES.m ? `${grouped(bytes / UNIT_BYTES.k)} KiB` : `${grouped(bytes / UNIT_BYTES.m)} MiB`;

export const oversizedTranscript: TranscriptCheck = ({ installation: { config }, digest: { bytes = 0 } }) => {
  const configured = parseBytes(config.settings.agents?.defaults?.compaction?.maxActiveTranscriptBytes);
  const limit = configured ?? DEFAULT_LIMIT;
  if (bytes <= limit) return undefined;
  return {
    code: 'oversized-transcript',
    severity: 'warning',
    message: `The transcript is ${readable(bytes)}, over ${configured ? `the ${readable(limit)} of ${SETTING}` : readable(limit)}.`,
    fix: 'Reset the session; its history is archived. Compaction alone does not shrink the file.',
  };
};
