import { configSnippet } from '../../../config/spellings.ts';
import { fold } from '../../../model/lenient.ts';
import { deliveryOf, originOf } from '../../../model/session.ts';
import { kindOf } from '../../../rules/keys.ts';
import { type SessionCheck, spotOf } from '../check.ts';

const FOR_ALL = 'messages.visibleReplies';
const FOR_ROOMS = 'messages.groupChat.visibleReplies';

export const replyKeptPrivate: SessionCheck = ({ installation, session: { key, row }, digest }) => {
  const { config, detection } = installation;
  const turns = digest.history.personTurns?.slice(-2) ?? [];
  if (detection.owner !== 'openclaw' || turns.length < 2 || !turns.every((turn) => turn.isPlainAnswer))
    return undefined;
  const { visibleReplies: forAll, groupChat } = Object(config.settings.messages);
  const forRooms = kindOf(key, row) === 'group' ? groupChat?.visibleReplies : undefined;
  if ((forRooms ?? forAll) !== 'message_tool') return undefined;
  const channel = fold(deliveryOf(row).channel ?? row.channel ?? originOf(row)?.provider);
  if (channel === '' || channel === 'webchat') return undefined;
  const setting = forRooms ? FOR_ROOMS : FOR_ALL;
  return {
    code: 'reply-kept-private',
    severity: 'warning',
    message: `Its last two answers never reached ${channel}: ${setting} is "message_tool", and the model answered in plain text instead of calling that tool.`,
    fix: `Set ${setting} to "automatic", or use a model that calls tools reliably.`,
    snippet: configSnippet(setting, 'automatic'),
    ...spotOf(turns[0]?.spot),
  };
};
