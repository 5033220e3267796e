import { t } from '../../model/language.ts';
import { isRecord } from '../../model/lenient.ts';
import { blocksOf, isThinking, type Message, textOf, toolCallsOf } from '../../model/message.ts';
import { HEARTBEAT_REPLY, isNoReply } from '../turns/calls.ts';
import { isRuntimeContext } from '../turns/speakers.ts';
import { type Edit, isHistory, type Pending, type Step } from './step.ts';
import { bindsThinkingToPrompt } from './thinking.ts';

const MOST_OTHER_CHARS = 300;
const TOKEN_AT_EDGE = new RegExp(`^${HEARTBEAT_REPLY}|${HEARTBEAT_REPLY}(?=\\W{0,4}$)`, 'g');
const MARKUP = /<[^<>]*>|^[*`~_]{1,8}|[*`~_]{1,8}$/g;
const ROLES_OF_A_TURN = ['assistant', 'toolResult'];

function isAcknowledgement(text: string): boolean {
  const plain = text.trim().replace(MARKUP, ' ').trim();
  const rest = plain.replace(TOKEN_AT_EDGE, '');
  if (rest === plain) return plain === '' || isNoReply(plain);
  return rest.replace(/\s+/g, ' ').trim().length <= MOST_OTHER_CHARS;
}

/** Whether the model only acknowledged the heartbeat, or said nothing at all. */
function isQuiet(turn: readonly Message[], overlooksThinking: boolean): boolean {
  let [hasAcknowledged, hasSpoken] = [false, false];
  for (const message of turn) {
    if (!hasAcknowledged && !ROLES_OF_A_TURN.includes(message.role)) return false;
    if (message.role !== 'assistant') continue;
    const calls = toolCallsOf(message);
    const response = calls.find(({ name }) => name === 'heartbeat_respond');
    if (isRecord(response?.arguments) && String(response.arguments.notify) === 'true') return false;
    const isBare = calls.length === 0 && (overlooksThinking || !blocksOf(message.content).some(isThinking));
    if (response || (isBare && isAcknowledgement(textOf(message.content)))) hasAcknowledged = true;
    else if (calls.length === 0) hasSpoken = true;
  }
  return hasAcknowledged || !hasSpoken;
}

export const dropQuietHeartbeats: Step = (messages, setting) => {
  const { rules } = setting;
  // Runtime context that stays in the history keeps its turn there too.
  const counts = (message: Message): boolean => !isRuntimeContext(message) || bindsThinkingToPrompt(setting);
  // A heartbeat is known by its label, which its prompt has replaced by now.
  const labelled = ({ message, entry }: Pending): Message =>
    message.__openclaw?.modelPromptProjection?.text === textOf(message.content) ? (entry?.message ?? message) : message;
  const history = messages.filter(isHistory).map(labelled);
  const starts = history.flatMap(({ role }, at) => (role === 'user' ? at : []));
  return starts.flatMap((start, turn) => {
    if (!rules.wakeLabel.test(textOf(history[start]?.content).trim())) return [];
    const whole = history.slice(start, starts[turn + 1]);
    if (!isQuiet(whole.slice(1).filter(counts), rules.overlooksThinking)) return [];
    return whole.map((_, at): Edit => ({ at: start + at, action: 'dropped', reason: t`part of a quiet heartbeat` }));
  });
};
