import { BadInput } from './errors.ts';
import { t } from './language.ts';

const MIB = 2 ** 20;

/** Past these, input is refused quickly instead of exhausting memory or time. docs/setup.md explains each. */
export const LIMITS = {
  transcriptLineBytes: 64 * MIB,
  entryNesting: 1000,
  storeBytes: 2048 * MIB,
  /** A store that is not indented by two spaces has to be parsed in one piece. */
  unindentedStoreBytes: 500 * MIB,
  /** A store with comments or trailing commas needs a slow parser. */
  handEditedStoreBytes: 48 * MIB,
  configFileBytes: 2 * MIB,
  configNesting: 64,
  includeDepth: 10,
  /** Of an answer that cannot be streamed. V8 has no strings of twice this. */
  answerChars: 256 * MIB,
  messageChars: 1_000_000,
  regexMs: 2000,
  /** How many entries are searched for a parent before the chain counts as broken. */
  parentSearchEntries: 20_000,
} as const;

export const inMib = (bytes: number): string => `${Math.round(bytes / MIB)} MiB`;

export const tooMuchAtOnce = (hint: string): BadInput =>
  new BadInput('too-large', t`That is over ${inMib(LIMITS.answerChars)}, too much for one answer.`, hint);
