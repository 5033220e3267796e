import { Failure, Refusal } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { NEWER_WORDS } from '../model/newer.ts';
import { MASK } from '../model/secrets.ts';
import type { Endpoint } from './endpoint.ts';
import { type ErrorBody, type Method, PROTOCOL } from './protocol.ts';

/** No answer came, so whether the call took effect is unknown. Trying again may help. */
export class Unreachable extends Failure {
  constructor(message: string, hint = t`Check that it is running: "openclaw gateway status".`) {
    super('gateway-unreachable', message, hint);
  }
}

/** It takes the connection and says nothing, as one does that hangs, or is only very busy. */
export class Unanswered extends Unreachable {}

/** The gateway did not take the call, and says that it may later. */
export class NotNow extends Unreachable {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message, t`Wait a moment.`);
  }
}

/** Some other server has the port. */
export const NOT_A_GATEWAY = 'not-a-gateway';
export const NEEDS_DEVICE = 'gateway-needs-device';
export const UNPAIRED = 'gateway-unpaired';
export const AWAITS_APPROVAL = 'gateway-pairing';
const UNKNOWN_METHOD = 'gateway-unknown-method';

const sentence = (text: string): string => text.replace(/[.\s]*$/, '.');

/** An error may quote what it rejects, and a password can be too short to be masked wherever it turns up. */
const withoutSecrets = (text: string, { credentials }: Endpoint): string =>
  Object.values(credentials).reduce((masked, secret) => (secret ? masked.replaceAll(secret, MASK) : masked), text);

export const unanswered = ({ url }: Endpoint): Failure => new Unanswered(t`The gateway at ${url} does not answer.`);

export const unpaired = (): Failure =>
  new Refusal(UNPAIRED, t`The gateway takes the token only from a paired device.`, t`Run "clawscope pair".`);

export function otherProtocol(protocol: number | undefined): Failure {
  const spoken = protocol === undefined ? t`another protocol` : t`protocol ${protocol}`;
  const hint = t`Upgrade ${(protocol ?? 0) > PROTOCOL ? 'clawscope' : 'OpenClaw'} to write through it.`;
  return new Refusal(
    'gateway-protocol',
    t`The gateway speaks ${spoken}, ${(protocol ?? 0) > PROTOCOL ? t`which is ${NEWER_WORDS}` : t`and clawscope ${PROTOCOL}`}.`,
    hint,
  );
}

function handshakeFailure({ message, retryable, retryAfterMs, details }: ErrorBody, endpoint: Endpoint): Failure {
  const { url, credentials, credentialHint } = endpoint;
  const { code = '', expectedProtocol, requestId = '<request id>' } = details ?? {};
  const said = sentence(withoutSecrets(message, endpoint));
  if (retryable) return new NotNow(t`The gateway at ${url} is not ready: ${said}`, retryAfterMs);
  if (code === 'PROTOCOL_MISMATCH' || /protocol mismatch/i.test(message)) return otherProtocol(expectedProtocol);
  if (code === 'PAIRING_REQUIRED') {
    const hint = t`On its machine, or in its container, run "openclaw devices approve ${requestId}".`;
    return new Refusal(AWAITS_APPROVAL, t`The gateway has not approved this device yet.`, hint);
  }
  const isUnauthorized = code.startsWith('AUTH_') || /^unauthorized/i.test(message);
  if (isUnauthorized || code === 'DEVICE_IDENTITY_REQUIRED') {
    const kind = credentials.token ? 'token' : credentials.password && 'password';
    const cause = kind ? t`rejected the ${kind}` : t`wants a token, and none was found`;
    return new Refusal(isUnauthorized ? 'gateway-auth' : NEEDS_DEVICE, t`The gateway ${cause}.`, credentialHint);
  }
  return new Refusal('gateway-refused', t`The gateway refused the connection: ${said}`, t`See its log.`);
}

/** Messages may be reworded, so details come first. Where an error has none, only its message tells it apart. */
export function failureOf(method: Method, error: ErrorBody, endpoint: Endpoint): Failure {
  if (method === 'connect') return handshakeFailure(error, endpoint);
  const message = t`The gateway refused ${method}: ${sentence(error.message)}`;
  if (error.retryable) return new NotNow(message, error.retryAfterMs);
  if (error.details?.reason === 'session-changed')
    return new Refusal('session-changed', message, t`It may have been reset meanwhile. Look at it again.`);
  if (/^unknown method/i.test(error.message))
    return new Failure(
      UNKNOWN_METHOD,
      message,
      t`Its release lacks this. Upgrade the older of OpenClaw and clawscope.`,
    );
  if (/blocked by session policy/.test(error.message)) {
    return new Refusal('send-denied', message, t`Send "/send on" first, or change session.sendPolicy.`);
  }
  if (error.details?.code === 'MISSING_SCOPE' || /missing scope|^unauthorized/.test(error.message))
    return new Refusal('gateway-scope', message, endpoint.credentialHint);
  if (/has (an active run|queued work)/.test(error.message))
    return new Refusal('session-busy', message, t`Wait for the turn, or abort it.`);
  if (/label already in use/.test(error.message)) return new Refusal('name-taken', message, t`Choose another name.`);
  return new Failure('gateway-error', message, t`"clawscope logs" may say more.`);
}

/** For `catch`, after a call that can be done without. */
export function unlessUnknown(error: unknown): undefined {
  if (error instanceof Failure && error.code === UNKNOWN_METHOD) return undefined;
  throw error;
}
