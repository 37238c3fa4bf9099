--- Keeps the ISA view and the report true to their source, as it is edited and compiled again.
local M = {}

---@class kernel_lens.Followed
---@field source integer The buffer that the view is of.
---@field mark integer An extmark at the place that was asked about, which moves with edits.
---@field method string
---@field draw fun(result: any)

---@type table<string, kernel_lens.Followed>
local followed = {}

local namespace = vim.api.nvim_create_namespace('kernel-lens.follow')

--- From now on, the view of this name follows the place of the cursor.
---@param name string
---@param method string The request that gives the view's content.
---@param draw fun(result: any)
function M.start(name, method, draw)
  local source, row = vim.api.nvim_get_current_buf(), vim.fn.line('.') - 1
  local mark = vim.api.nvim_buf_set_extmark(source, namespace, row, 0, {})
  followed[name] = { source = source, mark = mark, method = method, draw = draw }
end

--- Asks again for each open view of a buffer.
---@param client vim.lsp.Client
---@param source integer
function M.refresh(client, source)
  local view = require('kernel-lens.view')
  for name, it in pairs(followed) do
    local row = it.source == source
      and view.is_open(name)
      and vim.api.nvim_buf_get_extmark_by_id(source, namespace, it.mark, {})[1]
    if row then
      local place = {
        textDocument = { uri = vim.uri_from_bufnr(source) },
        position = { line = row, character = 0 },
      }
      ---@type any
      local method = it.method
      client:request(method, place, function(failure, result)
        if followed[name] ~= it or not view.is_open(name) then
          return
        elseif failure then
          view.show(name, { failure.message })
        else
          it.draw(result)
        end
      end, source)
    end
  end
end

return M
