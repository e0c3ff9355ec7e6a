from tests.support.shop_api import SHOP


def test_it_lists_and_then_imports(command, tmp_path):
    (file := tmp_path / "shop.yaml").write_text(SHOP)
    listed = command("tool", "import", str(file)).stdout
    assert "list_orders  GET /orders  List orders" in listed and "uploads a file" in listed
    assert "Add --secret" in command("tool", "import", str(file), "--all", fails=True).stderr
    made = command(
        "tool", "import", str(file), "--all", "--prefix", "shop", "--secret", "shop"
    ).stdout
    assert "Wrote tools/shop_refund/tool.yaml" in made and "Left out add_a_photo." in made
    assert "heddled secret set shop" in made
