import { senderList } from '../../routes/senders.ts';
import type { StateCheck } from '../check.ts';

export const unverifiedLink: StateCheck = ({ installation: { config }, links }) =>
  links.flatMap(({ name, verdict, senders, sessionKeys }) => {
    if (verdict !== 'unverified' || senders.length < 2) return [];
    return sessionKeys.map((sessionKey) => ({
      code: 'unverified-link',
      severity: 'info',
      message: `identityLinks.${name} treats ${senderList(senders)} as one person. Cannot tell whether they are: too few names are recorded.`,
      fix: `Read what each wrote. If they are one person: clawscope route --acknowledge ${JSON.stringify(name)}`,
      sessionKey,
      ...config.locate(`session.identityLinks.${name}`),
    }));
  });
