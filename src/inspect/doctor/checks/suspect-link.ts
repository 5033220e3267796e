import { partingRemedy } from '../../routes/remedy.ts';
import { senderList } from '../../routes/senders.ts';
import type { StateCheck } from '../check.ts';

export const suspectLink: StateCheck = ({ installation, links }) =>
  links.flatMap(({ name, verdict, strangers, senders, sessionKeys }) => {
    const [stranger] = strangers;
    if (!stranger) return [];
    const addresses = senders.map(({ channel = 'unknown', id }) => ({
      channel,
      peerId: id,
      chatType: 'direct' as const,
    }));
    const { fix, snippet } = partingRemedy(installation, strangers, addresses);
    return (sessionKeys.length > 0 ? sessionKeys : [undefined]).map((sessionKey) => ({
      code: 'suspect-link',
      severity: verdict === 'alike' ? 'info' : 'warning',
      message: `identityLinks.${name} treats ${senderList(senders)} as one person, but their names ${verdict === 'alike' ? 'only look alike' : 'differ'}.`,
      fix: `${fix} Or, if they are one person: clawscope route --acknowledge ${JSON.stringify(name)}`,
      snippet,
      sessionKey,
      ...installation.config.locate(stranger.setting),
    }));
  });
