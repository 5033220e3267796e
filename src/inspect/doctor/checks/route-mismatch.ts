import { fold } from '../../../model/lenient.ts';
import { deliveryOf } from '../../../model/session.ts';
import { channelOfKey } from '../../../rules/keys.ts';
import type { SessionCheck } from '../check.ts';

export const routeMismatch: SessionCheck = ({ session: { key, row, store } }) => {
  const named = channelOfKey(key);
  const routes = [deliveryOf(row), { channel: row.lastChannel, to: row.lastTo }];
  const stray = named && routes.find(({ channel }) => channel && fold(channel) !== named);
  if (!stray) return undefined;
  // Writing to a session from the web chat does this too, and then no stranger reads the reply.
  const staysWithOperator = fold(stray.channel) === 'webchat';
  const recipient = stray.to ? ` (${stray.to.replace(`${stray.channel}:`, '')})` : '';
  return {
    code: 'route-mismatch',
    severity: staysWithOperator ? 'warning' : 'error',
    message: `Its key names ${named}, but replies are delivered to ${stray.channel}${recipient}.`,
    fix: `A message from the ${named} chat sets the route right. Until then, send nothing private to this session.`,
    file: store,
  };
};
