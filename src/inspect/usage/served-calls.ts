import { t } from '../../model/language.ts';
import { agentOfKey, kindOf, listedKey } from '../../rules/keys.ts';
import { chosenAgent, type Installation, servedBy } from '../../storage/installation.ts';
import type { Sifting } from '../transcripts/sifting.ts';
import { type PaidCall, pricedCall } from './paid-calls.ts';

/** From a gateway's sums, which only a session's key tells the starter of. Returns what they lack. */
export async function forEachServedCall(
  installation: Installation,
  { onSkipped, signal }: Sifting,
  take: (call: PaidCall) => void,
): Promise<string> {
  const { sums, isComplete } = await servedBy(installation).usage(signal);
  const agent = installation.options.agent === undefined ? undefined : chosenAgent(installation);
  if (!isComplete) onSkipped(t`The gateway is still adding up some transcripts. Ask again.`);
  for (const { sessionKey, time, count, message } of sums) {
    if (agent !== undefined && agentOfKey(sessionKey) !== agent) continue;
    const startedBy =
      kindOf(sessionKey, {}) === 'cron' ? 'cron' : sessionKey.includes(':subagent:') ? 'agent' : undefined;
    take({ ...pricedCall(message, listedKey(sessionKey), time, installation.config, count), startedBy });
  }
  return t`These are the gateway's sums. They do not tell a person's turn from a heartbeat, or why a day cost what it did.`;
}
