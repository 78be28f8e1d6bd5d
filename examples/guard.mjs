// An extension module. Copy it to ~/.troupe/extensions/, or to a Project's .troupe/extensions/.

/** @type {import('troupe/host').Extension} */
export default {
  hooks: {
    'tool:before': ({ name, input }) => ({
      block: name === 'bash' && String(input.command).includes('npm publish'),
      reason: 'Releases go through CI.',
    }),
  },
  commands: {
    explain: { description: 'Explain a file', run: (args) => `Explain ${args} to a newcomer.` },
  },
};
