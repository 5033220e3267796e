import { Refusal } from '../../model/errors.ts';
import type { Inbox, Origin } from '../../model/inbox.ts';
import { counted } from '../../model/numbers.ts';
import type { Caller } from './tool.ts';

// Agents can set each other to work, so one message could otherwise cause any amount of it.

const MOST_HOPS = 4;
const DEFAULT_CHILDREN = 5;
const DEFAULT_TASKS = 30;
const COUNTED_MESSAGES = 100;
const SETTINGS = 'agents.defaults.subagents';
const DO_IT_YOURSELF = 'Do the rest yourself, or say what is left undone.';

/** Counts one more task against the message that began it all, and returns the task's origin. Throws past a limit. */
export async function chargeTask({ run: { files }, engine, item }: Caller, isSpawn: boolean): Promise<Origin> {
  const { key, agentId } = files;
  const {
    hops = 0,
    via = [],
    root = { key, agentId, traceId: item.id },
  } = item.origin.kind === 'agent' ? item.origin : {};
  if (hops >= MOST_HOPS)
    throw new Refusal('too-many-hops', `Agents have passed this on ${MOST_HOPS} times already.`, 'Answer it yourself.');
  const { maxChildrenPerAgent = DEFAULT_CHILDREN, maxTasksPerMessage = DEFAULT_TASKS } =
    files.installation.config.settings.agents?.defaults?.subagents ?? {};
  await engine.inboxOf(root).update((inbox: Inbox) => {
    const { tasks = [] } = inbox;
    const { count = 0, spawners = [] } = tasks.find(({ traceId }) => traceId === root.traceId) ?? {};
    if (count >= maxTasksPerMessage) {
      const message = `One message has led to ${counted(count, 'task')}, which is the limit (${SETTINGS}.maxTasksPerMessage).`;
      throw new Refusal('too-many-tasks', message, DO_IT_YOURSELF);
    }
    if (isSpawn && spawners.filter((one) => one === key).length >= maxChildrenPerAgent) {
      const message = `This session has spawned ${counted(maxChildrenPerAgent, 'session')} for this message, which is the limit (${SETTINGS}.maxChildrenPerAgent).`;
      throw new Refusal('too-many-children', message, DO_IT_YOURSELF);
    }
    const charged = { traceId: root.traceId, count: count + 1, spawners: isSpawn ? [...spawners, key] : spawners };
    inbox.tasks = [...tasks.filter(({ traceId }) => traceId !== root.traceId), charged].slice(-COUNTED_MESSAGES);
  });
  return { kind: 'agent', sessionKey: key, hops: hops + 1, via: [...via, key], root };
}
