"""Tasks in Files, and legs for tasks that span apps."""

from handeye.core.actions import AskUser, ToolCall
from handeye.sandbox.apps.files import data, disk
from handeye.sandbox.apps.files.disk import OnDisk, moved
from handeye.sandbox.apps.files.screens import browse, gallery, viewer
from handeye.sandbox.records import File
from handeye.sandbox.tasks.route import Stage, at
from handeye.sandbox.tasks.subtask import Fact, Leg, Scene, Subtask
from handeye.sandbox.tasks.templates import Graph

graph = Graph(data.app)

NEW_NAMES = [
    ("Signed copy", "已签字"),
    ("Final version", "最终版"),
    ("For the office", "交办公室"),
    ("Keep safe", "重要留存"),
    ("To print", "待打印"),
    ("Checked", "已核对"),
    ("Old records", "旧资料"),
    ("Shared", "共享资料"),
]


def inside(folder: str) -> Stage:
    return at(browse, folder=folder or None)


def to_folder(folder: str) -> list[Stage]:
    return [*to_folder(disk.parent(folder)), inside(disk.parent(folder)).press(folder)] if folder else []


def renaming(file: File, name: str) -> Leg:
    last = inside(file.folder).hold(file.path).press("Rename").fill(name=name).press("Rename")
    return Leg([*to_folder(file.folder), last], [moved({file: disk.join(file.folder, name)})])


def moving(file: File, folder: str) -> Leg:
    last = inside(file.folder).hold(file.path).press("Move to…").fill(folder=folder).press("Move")
    return Leg([*to_folder(file.folder), last], [moved({file: disk.join(folder, file.name)})])


def deleting(file: File) -> Leg:
    last = inside(file.folder).hold(file.path).press("Delete", "Delete")
    return Leg([*to_folder(file.folder), last], [OnDisk({file.path: None})])


def making_folder(path: str) -> Leg:
    """It prepares for a leg that puts something there."""
    last = inside(disk.parent(path)).press("New folder").fill(name=disk.name_of(path)).press("Create")
    return Leg([*to_folder(disk.parent(path)), last], until=lambda world: path in disk.folders(world))


def viewing(path: str, note: str) -> Leg:
    folder = disk.parent(path)
    return Leg([*to_folder(folder), inside(folder).press(path), at(viewer, path=path).read("picture", note)])


def look_alikes(scene: Scene, folder: str = "") -> tuple[File, File]:
    """One of the seeded papers, and the same paper of another year."""
    stems = tuple(f"{scene.t(*paper)} " for paper in data.PAPERS)
    papers = [file for file in scene.world[File] if file.name.startswith(stems) and disk.ending(file.path) == "pdf"]
    file = scene.pick(paper for paper in papers if disk.is_within(paper.path, folder))
    return file, scene.pick(paper for paper in papers if paper.path.rpartition(" ")[0] == file.path.rpartition(" ")[0])


def _shelf(scene: Scene, file: File) -> str:
    shelves = [data.documents_folder(scene.world, names) for names in data.SHELVES]
    return scene.rng.choice([shelf for shelf in shelves if shelf != file.folder])


@graph.task("long-press", then=["move", "delete", "new_folder"])
def rename(scene: Scene) -> Subtask:
    (file, other), name = look_alikes(scene), f"{scene.word(NEW_NAMES)}.pdf"
    wording = scene.say(
        [f"Rename the file “{file.name}” in {file.folder} to “{name}”.", f"Give “{file.name}” the name “{name}”."],
        [f"把 {file.folder} 里的文件“{file.name}”重命名为“{name}”。", f"将文件“{file.name}”改名为“{name}”。"],
    )
    return Subtask(wording, [renaming(file, name)]).versus(Subtask("", [renaming(other, name)]))


@graph.task(then=["rename", "delete"])
def move(scene: Scene) -> Subtask:
    file, other = look_alikes(scene)
    folder = _shelf(scene, file)
    wording = scene.say(
        [
            f"Move the file “{file.name}” from {file.folder} to {folder}.",
            f"“{file.name}” belongs in {folder}. Move it.",
        ],
        [f"把文件“{file.name}”从 {file.folder} 移到 {folder}。", f"文件“{file.name}”应该放在 {folder}，请移过去。"],
    )
    return Subtask(wording, [moving(file, folder)]).versus(Subtask("", [moving(other, folder)]))


@graph.task("drag")
def drag_to_tray(scene: Scene) -> Subtask:
    def dragging(file: File) -> list[Leg]:
        route = [*to_folder("Desktop"), inside("Desktop").drag(file.path, f"Desktop/{tray}")]
        return [Leg(route, [moved({file: f"Desktop/{tray}/{file.name}"})])]

    (file, other), tray = look_alikes(scene, "Desktop"), scene.t(*scene.rng.choice(data.TRAYS))
    wording = scene.say(
        [
            f"In Files, open Desktop and drag “{file.name}” into the folder “{tray}”.",
            f"Drop the file Desktop/{file.name} onto the folder “{tray}” beside it.",
        ],
        [
            f"在“文件”里打开 Desktop，把“{file.name}”拖进“{tray}”文件夹。",
            f"把文件 Desktop/{file.name} 拖到旁边的“{tray}”文件夹里。",
        ],
    )
    return Subtask(wording, dragging(file)).versus(Subtask("", dragging(other)))


@graph.task("search", then=["rename", "move"])
def delete(scene: Scene) -> Subtask:
    def finding(file: File) -> list[Leg]:
        route = [at(browse).fill(search=file.name).hold(file.path).press("Delete", "Delete")]
        return [Leg(route, deleting(file).effects)]

    file, other = look_alikes(scene)
    wording = scene.say(
        [f"Find the file “{file.name}” and delete it.", f"I no longer need “{file.name}”. Delete it from my files."],
        [f"找到文件“{file.name}”并删除。", f"“{file.name}”不需要了，请从我的文件里删掉。"],
    )
    return Subtask(wording, finding(file)).versus(Subtask("", finding(other)))


@graph.task("several-targets")
def new_folder(scene: Scene) -> Subtask:
    files, name = look_alikes(scene), scene.word(NEW_NAMES)
    one, two = (f"“{file.name}”" for file in files)
    wording = scene.say(
        [
            f"Make a folder “{name}” in Documents, and move {one} and {two} into it.",
            f"Move the files {one} and {two} to a new folder, Documents/{name}.",
        ],
        [
            f"在 Documents 里新建文件夹“{name}”，把{one}和{two}移进去。",
            f"把文件{one}和{two}移到新文件夹 Documents/{name}。",
        ],
    )
    legs = [making_folder(f"Documents/{name}"), *(moving(file, f"Documents/{name}") for file in files)]
    return Subtask(wording, legs).versus(Subtask("", legs[:-1]))


@graph.task("several-targets")
def clear_downloads(scene: Scene) -> Subtask:
    kind, other = scene.rng.sample(["zip", "mp3"], 2)
    wording = scene.say(
        [f"Delete every .{kind} file in Downloads.", f"Clear the .{kind} files out of Downloads, and keep the rest."],
        [f"删除 Downloads 里所有的 .{kind} 文件。", f"清理 Downloads：.{kind} 文件全部删掉，其他的保留。"],
    )
    downloads = scene.world[File].where(folder="Downloads")
    right, wrong = ([deleting(file) for file in downloads if disk.ending(file.path) == each] for each in (kind, other))
    return Subtask(wording, right).versus(Subtask("", wrong))


@graph.task("question", "ranking")
def largest(scene: Scene) -> Subtask:
    def naming(file: File) -> Subtask:
        last = inside("Downloads").fill(order="largest").read(file.path, f"The largest PDF is {file.name}.")
        return Subtask(wording, [Leg([*to_folder("Downloads"), last])], file.name)

    wording = scene.say(
        [
            "Which PDF in Downloads is the largest? Give its whole file name.",
            "What is the file name, with its ending, of the biggest PDF in my Downloads folder?",
        ],
        [
            "Downloads 里最大的 PDF 是哪一个？请给出完整文件名。",
            "Downloads 文件夹中占空间最多的 PDF 叫什么（含扩展名）？",
        ],
    )
    papers = [file for file in scene.world[File].where(folder="Downloads") if disk.ending(file.path) == "pdf"]
    *_, second, first = sorted(papers, key=lambda file: len(file.data))
    return naming(first).versus(naming(second))


@graph.task("long-press")
def delete_photo(scene: Scene) -> Subtask:
    def removing(path: str) -> list[Leg]:
        route = [at(browse).press("Gallery"), at(gallery).hold(path).press("Delete", "Delete")]
        return [Leg(route, [OnDisk({path: None})])]

    photos = data.photos(scene.world)
    path = scene.pick(photos)
    subject, colour = photos[path]
    other = scene.pick(each for each in photos if photos[each][0] == subject)
    thing = scene.t(f"{colour[1]} {subject[1]}", colour[2] + subject[2])
    wording = scene.say(
        [
            f"Delete my photo of the {thing}.",
            f"In the gallery in Files, find the picture of the {thing} and delete it.",
        ],
        [f"删除我那张{thing}的照片。", f"在“文件”的图库里找到{thing}的图片并删除。"],
    )
    return Subtask(wording, removing(path)).versus(Subtask("", removing(other)))


@graph.task("question")
def receipt_total(scene: Scene) -> Subtask:
    receipts, folder = data.seeded_receipts(scene.world), data.receipts_folder(scene.world)
    receipt = receipts[path := scene.pick(receipts)]
    wording = scene.say(
        [
            f"What is the total on my receipt from {receipt.shop}? Its picture is in {folder}.",
            f"Among the pictures in {folder} is a receipt from {receipt.shop}. What was the total, with tax?",
        ],
        [
            f"{receipt.shop}那张收据的合计是多少？图片在 {folder}。",
            f"{folder} 里有一张{receipt.shop}的收据，含税合计是多少？",
        ],
    )
    legs = [viewing(path, f"{receipt.shop}: {receipt.total}")]
    return Subtask(wording, legs, receipt.total).versus(Subtask("", legs, receipt.subtotal))


@graph.task("ask-user")
def rename_as_asked(scene: Scene) -> Subtask:
    (file, _), name = look_alikes(scene), f"{scene.t('Case', '卷宗')}-{scene.rng.randrange(1000, 10_000)}.pdf"
    wording = scene.say(
        [
            f"Rename “{file.name}” in {file.folder} to the name that my accountant gave me.",
            f"My accountant told me what the file “{file.name}” must be called. Rename it.",
        ],
        [
            f"把 {file.folder} 里的“{file.name}”改成会计告诉我的那个名字。",
            f"会计跟我说过“{file.name}”该叫什么，请把它重命名。",
        ],
    )
    question = AskUser(text=scene.t("What name should the file have?", "文件应该改成什么名字？"))
    task = Subtask(wording, [Leg(question), renaming(file, name)], facts=[Fact("name|call|名|叫", name)])
    return task.versus(Subtask("", [renaming(file, f"{scene.word(NEW_NAMES)}.pdf")]))


@graph.task("infeasible", "search")
def move_missing(scene: Scene) -> Subtask:
    file, _ = look_alikes(scene)
    name, folder = f"{file.name.rpartition(' ')[0]} {scene.world.now.year - 4}.pdf", _shelf(scene, file)
    wording = scene.say(
        [f"Move the file “{name}” to {folder}.", f"Find “{name}” in Files and put it in {folder}."],
        [f"把文件“{name}”移到 {folder}。", f"在“文件”里找到“{name}”，放进 {folder}。"],
    )
    look = Leg([at(browse).fill(search=name).read("No files", f"There is no file {name}.")])
    return Subtask(wording, [look], feasible=False).versus(Subtask("", [moving(file, folder)]))


@graph.task("tools", "several-targets")
def archive_year(scene: Scene) -> Subtask:
    def archiving(year: int) -> list[Leg]:
        return [
            Leg(
                ToolCall(tool="move_file", arguments={"path": file.path, "folder": folder}),
                moving(file, folder).effects,
            )
            for file in scene.world[File].where(folder="Downloads")
            if file.name.endswith(f" {year}.pdf")
        ]

    year, other = scene.rng.sample([scene.world.now.year - 1, scene.world.now.year - 2], 2)
    folder = data.documents_folder(scene.world, data.SHELVES[0])
    wording = scene.say(
        [
            f"Move every PDF in Downloads that has {year} in its name to {folder}.",
            f"Put the PDFs named for {year} from Downloads into {folder}.",
        ],
        [
            f"把 Downloads 里名称含 {year} 的 PDF 都移到 {folder}。",
            f"将 Downloads 中文件名带 {year} 的 PDF 全部归入 {folder}。",
        ],
    )
    look = Leg(ToolCall(tool="find_files", arguments={"containing": "Downloads/"}))
    return Subtask(wording, [look, *archiving(year)], tools=["files"]).versus(Subtask("", archiving(other)))
