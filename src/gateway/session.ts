import type { GatewayClient } from './client.ts';
import { unlessUnknown } from './errors.ts';
import type { Answer, ListedRow } from './protocol.ts';

type History = Answer<'chat.history'>;

export const showsTurn = (history: History | undefined): boolean =>
  history?.sessionInfo?.hasActiveRun === true || history?.inFlightRun !== undefined;

/** The least that the history can be asked for: the session's state, and the id of its newest message. */
export const historyHead = (client: GatewayClient, sessionKey: string): Promise<History | undefined> =>
  client.call('chat.history', { sessionKey, limit: 1, maxChars: 1 }).catch(unlessUnknown);

/** A session's row, if the gateway has one. Only the history says whether a turn is running. */
export async function fetchSessionRow(client: GatewayClient, key: string): Promise<ListedRow | undefined> {
  const [described, history] = await Promise.all([
    client.call('sessions.describe', { key }).catch(unlessUnknown),
    historyHead(client, key),
  ]);
  const inHistory =
    history?.sessionId === undefined ? undefined : { ...history.sessionInfo, key, sessionId: history.sessionId };
  const row = described ? described.session : inHistory;
  return row ? { ...row, hasActiveRun: history ? showsTurn(history) : row.hasActiveRun } : undefined;
}
