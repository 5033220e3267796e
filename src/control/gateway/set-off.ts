import type { GatewayClient } from '../../gateway/client.ts';
import type { Answer } from '../../gateway/protocol.ts';
import { t } from '../../model/language.ts';
import { counted, listed } from '../../model/numbers.ts';
import type { Target } from '../../model/session.ts';
import { mainKey } from '../../rules/keys.ts';
import type { Installation } from '../../storage/installation.ts';
import { hookInTheWay, MEMORY_HOOK, readHooks } from './hooks.ts';
import type { Checked } from './plan.ts';

async function jobsOf(client: GatewayClient, { key, agentId }: Target, installation: Installation): Promise<string[]> {
  const filter = client.rules.listsJobsBySession && { sessionKey: key };
  const isMain = key === mainKey(agentId, installation.config.settings, installation.profile);
  const names: string[] = [];
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page: Answer<'cron.list'> = await client.call('cron.list', { ...filter, offset });
    for (const { id, name = id, enabled, sessionTarget, sessionKey } of page.jobs) {
      const isBound =
        sessionKey === key ||
        sessionTarget === `session:${key}` ||
        (isMain && sessionTarget === 'main') ||
        key.endsWith(`:cron:${id}`);
      if (enabled !== false && (filter || isBound)) names.push(`"${name}"`);
    }
    offset = page.hasMore && (page.nextOffset ?? 0) > offset ? page.nextOffset : undefined;
  }
  return names;
}

async function setOffByEnd(client: GatewayClient, target: Target, installation: Installation): Promise<string[]> {
  if (!client.rules.archivingEndsJobs) return [];
  const jobs = await jobsOf(client, target, installation);
  return [
    jobs.length > 0
      ? t`It switches off ${counted(jobs.length, 'cron job')} for good, even if the session comes back: ${jobs.join(', ')}.`
      : t`No cron job is bound to it.`,
    t`A worktree that the gateway manages for it is removed. Its snapshot lasts 30 days.`,
  ];
}

async function setOffByReset(
  client: GatewayClient,
  { key }: Target,
  { inputs }: Installation,
  partsPeople?: boolean,
): Promise<string[]> {
  const { savesNote, others } = await readHooks(client);
  if (savesNote && partsPeople && !client.rules.reloadsHooks)
    throw hookInTheWay(t`this release cannot switch it off while it runs`);
  const children = inputs.all.filter(({ row }) => row.spawnedBy === key).map((child) => child.row.label ?? child.key);
  const note = partsPeople
    ? t`The ${MEMORY_HOOK} hook is switched off in the config for the reset and on again after it, so that it saves no note.`
    : t`The ${MEMORY_HOOK} hook saves its last messages as a note in memory/, which the agent's other sessions can read.`;
  return [
    t`It stops the session's sub-agents${children.length > 0 ? ` (${listed(children, 5)})` : ''}, drops its queued messages, closes its browser tabs and ACP runtimes, and removes the conversation bindings that point at it.`,
    ...(savesNote ? [note] : []),
    ...(others.length > 0 ? [t`These hooks may run too: ${listed(others, 5)}.`] : []),
  ];
}

/** What a gateway does besides the step that it is asked for. Changes nothing. */
export async function setOffBy(
  client: GatewayClient,
  installation: Installation,
  { step, resetsFirst }: Checked,
): Promise<string[]> {
  if (step.action === 'end') return setOffByEnd(client, step.target, installation);
  if (step.action === 'new' || step.action === 'reset')
    return setOffByReset(client, step.target, installation, step.partsPeople);
  return resetsFirst ? setOffByReset(client, step.target, installation) : [];
}
