import type { Config } from '../../config/config.ts';
import { ADDRESS_SYNTAX, parseAddress } from '../../inspect/routes/typed-address.ts';
import { route } from '../../rules/routing.ts';
import { wrap } from '../../view/layout.ts';
import { faint, type Line, line } from '../../view/line.ts';
import { routeStepLines } from '../../view/routes/steps.ts';
import type { Pane, PaneDefinition, Shell, Viewport } from '../shell/pane.ts';

/** Each step from a typed address to its session key, redrawn with every letter. */
class Simulator implements Pane {
  private typed = '';

  constructor(
    private readonly shell: Shell,
    private readonly config: () => Config,
  ) {}

  lines({ width }: Viewport): Line[] {
    const address = parseAddress(this.typed);
    if (!address) return wrap(line(faint(`Type ${ADDRESS_SYNTAX}`)), width);
    const { installation } = this.shell;
    const found = route(address, this.config().settings, installation.profile);
    const exists = installation.sessions.some(({ key }) => key === found.sessionKey);
    const outcome = exists ? 'That session exists.' : 'The first message would create that session.';
    return [
      ...routeStepLines(found, this.config(), width),
      ...(found.sessionKey ? [line(faint(`    ${outcome}`))] : []),
    ];
  }

  move(): void {}

  async edit(): Promise<void> {
    const onChange = (text: string): void => {
      this.typed = text;
    };
    await this.shell.prompt({ label: 'message from', initial: this.typed, help: 'telegram 123456789', onChange });
  }
}

export function simulate(shell: Shell, config: () => Config): Promise<void> {
  const definition: PaneDefinition<Simulator> = {
    id: 'simulator',
    title: 'Where would it land?',
    create: () => new Simulator(shell, config),
    actions: [{ id: 'simulate', keys: ['t', 'enter'], label: 'Try another', hint: 'try', run: (pane) => pane.edit() }],
  };
  return shell.open(definition).edit();
}
