import type { SessionCheck } from '../check.ts';

export const sessionFenced: SessionCheck = ({ session: { row, store } }) => {
  const { tombstone } = row.mainRestartRecovery ?? {};
  // A chat cannot follow the conversation to the session that recovered it.
  if (!tombstone || (tombstone.recoveredSessionKey && row.delivery?.kind !== 'external')) return undefined;
  return {
    code: 'session-fenced',
    severity: 'error',
    message: `Restarts kept interrupting a turn, and the gateway gave up on it${tombstone.reason ? ` (${tombstone.reason})` : ''}. It refuses every message until /new or /reset.`,
    fix: 'Send /new or /reset in that chat, or reset the session here. The history is kept.',
    error: 'refuses every message until /new',
    file: store,
  };
};
