const NAMESPACE = 'built-in';

/** Each name is taken from the module only if something imports it. */
function facadeOf(name) {
  const names = Object.keys(process.getBuiltinModule(name)).filter((one) => /^[A-Za-z]\w*$/.test(one));
  return `const take = (name) => process.getBuiltinModule('${name}')[name];
    export default /* @__PURE__ */ process.getBuiltinModule('${name}');
    ${names.map((one) => `const _${one} = /* @__PURE__ */ take('${one}'); export { _${one} as ${one} };`).join('\n')}`;
}

/**
 * Importing one of Node's modules loads all that it keeps for later, such as readline for `fs` and workers for `util`.
 * That, and the `child_process` that commander asks for and never uses here, is a tenth of a short command's time.
 */
export const builtIns = {
  name: 'built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:(fs|util|buffer)$/ }, ({ path, kind, importer }) =>
      kind === 'import-statement' && !importer.includes('node_modules') ? { path, namespace: NAMESPACE } : undefined,
    );
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'deferred' } : undefined,
    );
    onLoad({ filter: /^/, namespace: NAMESPACE }, ({ path }) => ({ contents: facadeOf(path) }));
    onLoad({ filter: /^/, namespace: 'deferred' }, ({ path }) => ({
      contents: `module.exports = new Proxy({}, { get: (_, name) => process.getBuiltinModule('${path}')[name] });`,
    }));
  },
};
