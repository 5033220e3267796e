import { Failure, Refusal } from '../model/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { type ErrorBody, type Method, PROTOCOL } from './protocol.ts';

/** No answer came, so whether the call took effect is unknown. Trying again may help. */
export class Unreachable extends Failure {
  constructor(message: string, hint = 'Check that it is running: "openclaw gateway status".') {
    super('gateway-unreachable', message, hint);
  }
}

/** Some other server has the port. */
export const NOT_A_GATEWAY = 'not-a-gateway';
export const NEEDS_DEVICE = 'gateway-needs-device';

const sentence = (text: string): string => text.replace(/[.\s]*$/, '.');

function handshakeFailure({ message, retryable, details }: ErrorBody, endpoint: Endpoint): Failure {
  const { url, credentials, credentialHint } = endpoint;
  const { code = '', expectedProtocol, requestId = '<request id>' } = details ?? {};
  if (retryable) return new Unreachable(`The gateway at ${url} is not ready: ${sentence(message)}`, 'Wait a moment.');
  if (code === 'PROTOCOL_MISMATCH' || /protocol mismatch/i.test(message)) {
    const spoken = expectedProtocol === undefined ? 'another protocol' : `protocol ${expectedProtocol}`;
    const hint = `Upgrade ${(expectedProtocol ?? 0) > PROTOCOL ? 'clawscope' : 'OpenClaw'} to write through it.`;
    return new Refusal('gateway-protocol', `The gateway speaks ${spoken}, and clawscope ${PROTOCOL}.`, hint);
  }
  if (code === 'PAIRING_REQUIRED') {
    const hint = `On its machine, run "openclaw devices approve ${requestId}".`;
    return new Refusal('gateway-pairing', 'The gateway has not approved this device yet.', hint);
  }
  if (code === 'DEVICE_IDENTITY_REQUIRED' || code.startsWith('AUTH_')) {
    const kind = credentials.token ? 'token' : credentials.password && 'password';
    const cause = kind ? `rejected the ${kind}` : 'wants a token, and none was found';
    return new Refusal(
      code.startsWith('AUTH_') ? 'gateway-auth' : NEEDS_DEVICE,
      `The gateway ${cause}.`,
      credentialHint,
    );
  }
  return new Refusal('gateway-refused', `The gateway refused the connection: ${sentence(message)}`, 'See its log.');
}

/** Nearly every error has the same code, so only the message tells them apart. */
export function failureOf(method: Method, error: ErrorBody, endpoint: Endpoint): Failure {
  if (method === 'connect') return handshakeFailure(error, endpoint);
  const message = `The gateway refused ${method}: ${sentence(error.message)}`;
  if (/blocked by session policy/.test(error.message)) {
    return new Refusal('send-denied', message, 'Send "/send on" first, or change session.sendPolicy.');
  }
  if (/missing scope|^unauthorized/.test(error.message))
    return new Refusal('gateway-scope', message, endpoint.credentialHint);
  if (/has (an active run|queued work)/.test(error.message))
    return new Refusal('session-busy', message, 'Wait for the turn, or abort it.');
  if (/label already in use/.test(error.message)) return new Refusal('name-taken', message, 'Choose another name.');
  return new Failure('gateway-error', message, '"clawscope logs" may say more.');
}
