import type { GatewayClient } from './client.ts';
import { unlessUnknown } from './errors.ts';
import type { Answer, ListedRow } from './protocol.ts';

type History = Answer<'chat.history'>;

export interface NamedSession {
  key: string;
  agentId?: string;
}

/** Every agent can have a session `global`, so with several the gateway refuses that key by itself. */
export const ownerParams = ({ key, agentId }: NamedSession): { agentId?: string } =>
  key === 'global' ? { agentId } : {};

export const showsTurn = (history: History | undefined): boolean =>
  history?.sessionInfo?.hasActiveRun === true || history?.inFlightRun !== undefined;

/** The least that the history can be asked for: the session's state, and the id of its newest message. */
export const historyHead = (client: GatewayClient, session: NamedSession): Promise<History | undefined> =>
  client
    .call('chat.history', { sessionKey: session.key, ...ownerParams(session), limit: 1, maxChars: 1 })
    .catch(unlessUnknown);

/** A session's row, if the gateway has one. Only the history says whether a turn is running. */
export async function fetchSessionRow(client: GatewayClient, session: NamedSession): Promise<ListedRow | undefined> {
  const [{ key }, owner] = [session, ownerParams(session)];
  const canDescribe = owner.agentId === undefined || client.rules.describesByAgent;
  const [described, history] = await Promise.all([
    canDescribe ? client.call('sessions.describe', { key, ...owner }).catch(unlessUnknown) : undefined,
    historyHead(client, session),
  ]);
  const inHistory =
    history?.sessionId === undefined ? undefined : { ...history.sessionInfo, key, sessionId: history.sessionId };
  const row = described ? described.session : inHistory;
  return row ? { ...row, hasActiveRun: history ? showsTurn(history) : row.hasActiveRun } : undefined;
}
