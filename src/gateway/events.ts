import { type ChatEvent, chatEventSchema, type ListedRow, sessionEventSchema, toolEventSchema } from './protocol.ts';

export type GatewayEvent =
  | { type: 'chat'; chat: ChatEvent }
  /** A session's row, history or queue has changed. Without a key, any may have. Newer releases send the row. */
  | { type: 'sessions'; key?: string; row?: ListedRow }
  /** A turn has started a tool, or with no `name` finished one. */
  | { type: 'tool'; key: string; name?: string }
  | { type: 'approvals' | 'channels' }
  /** Connected, lost, or events were missed. Nothing that happened in between is replayed. */
  | { type: 'connection' };

function chatEvents(payload: unknown): GatewayEvent[] {
  const { data: chat } = chatEventSchema.safeParse(payload);
  if (!chat) return [];
  const goesOn = chat.state === 'delta' || chat.state === 'status';
  return [{ type: 'chat', chat }, ...(goesOn ? [] : [{ type: 'sessions', key: chat.sessionKey } as const])];
}

function sessionEvents(payload: unknown): GatewayEvent[] {
  const { sessionKey: key, session, reason } = sessionEventSchema.safeParse(payload).data ?? {};
  return [{ type: 'sessions', key, row: reason === 'delete' ? undefined : session }];
}

function toolEvents(payload: unknown): GatewayEvent[] {
  const { data: event } = toolEventSchema.safeParse(payload);
  if (!event) return [];
  const { phase, name } = event.data;
  return [{ type: 'tool', key: event.sessionKey, name: phase === 'start' ? name : undefined }];
}

/** What an event frame means for clawscope. Most mean nothing. */
export function eventsIn(name: string, payload: unknown): GatewayEvent[] {
  if (name === 'chat') return chatEvents(payload);
  if (['sessions.changed', 'session.message', 'session.operation'].includes(name)) return sessionEvents(payload);
  if (name === 'agent' || name === 'session.tool') return toolEvents(payload);
  if (name.startsWith('exec.approval.')) return [{ type: 'approvals' }];
  return name === 'config.changed' ? [{ type: 'channels' }] : [];
}

/** The last event of a turn still has it running, and no later one puts that right. */
export const isTurnEnding = ({ hasActiveRun, status, startedAt = Infinity, endedAt = 0 }: ListedRow): boolean =>
  hasActiveRun === true && (status !== 'running' || endedAt >= startedAt);

/** Whether a reader of one session's history has to look again. */
export const concernsSession = (event: GatewayEvent, key: string): boolean =>
  event.type === 'connection' || ((event.type === 'sessions' || event.type === 'tool') && (event.key ?? key) === key);
