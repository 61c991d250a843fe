// CPO's plugin for OpenCode. `cpo install` writes this file, and `cpo uninstall` removes it.
// OpenCode would skip a plugin that fails to load, in silence. So this one only loads the shim,
// and refuses every tool call if it can't.
const cpo = SETTINGS

// A teammate may open the project on Windows, where the launcher can't run.
function standAside({ client }) {
  const message = cpo.notOnWindows
  let isTold = false
  return {
    "chat.message": async () => {
      if (isTold) return
      isTold = true
      if (process.argv.slice(2).includes("run")) return console.error(message)
      const body = { title: "CPO", message, variant: "warning", duration: 30_000 }
      client.tui.showToast({ body }).catch(() => console.error(message))
    },
  }
}

export const Cpo = async (context) => {
  if (process.platform === "win32") return standAside(context)
  try {
    const shim = await import(cpo.shim)
    return shim.callbacks(context, cpo)
  } catch (error) {
    return {
      "tool.execute.before": async () => {
        throw new Error(
          `CPO failed to load, so tool calls are refused: ${error?.message}. Tell the user to run` +
            ` \`cpo install --agent opencode\`, or to delete ${import.meta.path} to go on unchecked.`,
        )
      },
    }
  }
}
