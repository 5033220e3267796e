import type { Argument, Command, Option } from 'commander';

/** What may come next on a command line. */
export interface Expected {
  words: string[];
  takesSession: boolean;
  /** The options so far, by the names that commander gives them. */
  options: Record<string, string | true>;
}

const optionsOf = (command: Command | null): Option[] =>
  command ? [...command.options, ...optionsOf(command.parent)] : [];

const namesSession = (slot?: Argument | Option): boolean =>
  slot !== undefined && ('flags' in slot ? slot.flags.endsWith('<session>') : slot.name() === 'session');

/** `words` come after the program's name and before the one that is `typed`. */
export function expectedAfter(program: Command, words: readonly string[], typed: string): Expected {
  const options: Expected['options'] = {};
  let [command, position] = [program, 0];
  let open: Option | undefined;
  for (const word of words) {
    const child = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    if (open) {
      options[open.attributeName()] = word;
      open = undefined;
    } else if (word.startsWith('--')) {
      const [name, ...value] = word.split('=');
      const option = optionsOf(command).find(({ long }) => long === name);
      if (option?.required && value.length === 0) open = option;
      else if (option) options[option.attributeName()] = value.join('=') || true;
    } else if (child && position === 0) command = child;
    else position++;
  }
  if (!open && typed.startsWith('-')) {
    const flags = optionsOf(command).flatMap(({ long, hidden }) => (hidden ? [] : (long ?? [])));
    return { words: [...flags, '--help'], takesSession: false, options };
  }
  const slot = open ?? command.registeredArguments[position];
  const children = open || position > 0 ? [] : command.createHelp().visibleCommands(command);
  return {
    words: slot?.argChoices ?? children.map((child) => child.name()),
    takesSession: namesSession(slot),
    options,
  };
}
