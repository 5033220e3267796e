import { unlinkRemedy } from '../../routes/remedy.ts';
import { senderList } from '../../routes/senders.ts';
import type { StateCheck } from '../check.ts';

export const suspectLink: StateCheck = ({ installation: { config }, links }) =>
  links.flatMap(({ name, verdict, stranger, senders, sessionKeys }) => {
    if (verdict === 'acknowledged' || !stranger) return [];
    const { fix, snippet } = unlinkRemedy(config, stranger);
    return (sessionKeys.length > 0 ? sessionKeys : [undefined]).map((sessionKey) => ({
      code: 'suspect-link',
      severity: verdict === 'alike' ? 'info' : 'warning',
      message: `identityLinks.${name} treats ${senderList(senders)} as one person, but their names share no word${verdict === 'alike' ? ', though they look alike' : ''}.`,
      fix: `${fix} Or, if they are one person: clawscope route --acknowledge ${JSON.stringify(name)}`,
      snippet,
      sessionKey,
      ...config.locate(stranger.setting),
    }));
  });
