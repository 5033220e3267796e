import * as z from 'zod';
import type { Entry } from './entry.ts';

const JUMP = 'clawscope.rewind';

const jumpSchema = z.looseObject({
  /** The tip before it. */
  from: z.string(),
  /** What it takes back, if it is an undo. */
  undoes: z.string().optional(),
  /** How many messages left the conversation. */
  messages: z.number().optional(),
});

/**
 * A rewind, or an undo within one transcript. It is stored as a child of the entry that the conversation goes on from,
 * which every release follows, whereas older ones ignore a `leaf`.
 */
export type Jump = z.infer<typeof jumpSchema>;

export const jumpEntry = (data: Jump, parentId: string | null): Entry => ({
  type: 'custom',
  parentId,
  customType: JUMP,
  data,
});

export const isJump = ({ customType }: Entry): boolean => customType === JUMP;

export const jumpIn = (entry: Entry): Jump | undefined =>
  isJump(entry) ? jumpSchema.safeParse(entry.data).data : undefined;
