import type { Inbox } from '../../model/inbox.ts';
import { t } from '../../model/language.ts';
import { counted, grouped, percent } from '../../model/numbers.ts';
import type { Row } from '../../model/session.ts';
import { termFor } from '../../model/terms.ts';
import { roughDuration } from '../../model/time.ts';
import { stateOf } from '../../rules/lifecycle.ts';
import { modelOf } from '../../rules/model.ts';
import { queuePolicy } from '../../rules/queue.ts';
import { decideReset } from '../../rules/reset.ts';
import { decideSend } from '../../rules/send-policy.ts';
import type { SessionFiles } from './session-files.ts';

// The answers to /queue, /send and /status. They are neither stored nor sent to a model.

export function queueText({ key, installation }: SessionFiles, row: Row): string {
  const { mode, source, debounceMs, cap, drop, warning } = queuePolicy(
    { key, row },
    installation.config.settings,
    installation.profile,
  );
  return t`Queue: ${mode} (from ${source}) · debounce ${debounceMs}ms · cap ${cap} · drop ${drop}${warning ? `\n${warning}` : ''}`;
}

export function sendText({ key, installation }: SessionFiles, row: Row): string {
  const { decision, reason, setting } = decideSend({ key, row }, installation.config.settings, installation.profile);
  return t`Send policy: ${termFor(decision)}, as ${reason}${setting ? ` (${setting})` : ''}`;
}

function resetText(files: SessionFiles, row: Row): string {
  const { config, profile } = files.installation;
  const { stale, cause, nextAt } = decideReset({ key: files.key, row }, config.settings, profile, files.now());
  if (stale) return t`Reset: ${termFor(cause)}, at the next message`;
  return nextAt === undefined
    ? t`Reset: never`
    : t`Reset: ${termFor(cause)}, in ${roughDuration(nextAt - files.now())}`;
}

export function statusText(files: SessionFiles, row: Row, { turn, waiting }: Inbox): string {
  const { config, profile } = files.installation;
  const { provider, id, window } = modelOf({ agentId: files.agentId, row }, config, profile);
  const { totalTokens = 0, compactionCount = 0 } = row;
  const state = stateOf(row, config.settings, files.now(), turn !== undefined);
  return [
    t`Session: ${files.key} · ${termFor(state)} · ${counted(waiting.length, 'message')} waiting`,
    t`Model: ${provider}/${id}`,
    t`Context: ${grouped(totalTokens)} of ${grouped(window)} tokens (${percent(totalTokens / window)}) · ${counted(compactionCount, 'compaction')}`,
    queueText(files, row),
    sendText(files, row),
    ...(row.sessionId === undefined ? [] : [resetText(files, row)]),
  ].join('\n');
}
