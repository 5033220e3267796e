import type { Entry } from './entry.ts';
import { type Message, messageSchema } from './message.ts';

// A model call that is no part of the conversation, such as for a summary. Only what it cost is stored.

const SIDE_CALL = 'clawscope.side-call';

export const sideCallEntry = (purpose: string, { role, provider, model, usage }: Message): Entry => ({
  type: 'custom',
  customType: SIDE_CALL,
  data: { purpose, role, provider, model, usage },
});

/** The call as an assistant message without content. */
export const sideCallOf = ({ customType, data }: Entry): Message | undefined =>
  customType === SIDE_CALL ? messageSchema.safeParse(data).data : undefined;
